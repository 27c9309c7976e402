import pytest
import yaml
from helpers import cli, write

from orchestrator.errors import OrchestratorError
from orchestrator.files import shipped
from orchestrator.specs.cluster import load_cluster
from orchestrator.specs.layers import PROFILES, builtin_recipes
from orchestrator.specs.recipe import load_recipe
from orchestrator.specs.yaml_files import parse_yaml
from orchestrator.systems.definitions.resolving import system_specs
from orchestrator.toolkits.configs import espnet, opennmt


def systems(recipe, *settings, profile="demo", languages=()):
    return system_specs(load_recipe(str(recipe), profile, settings), languages)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("recipe", builtin_recipes())
def test_every_shipped_recipe_resolves(recipe, profile):
    assert systems(recipe, profile=profile)


def test_later_layers_win(tmp_path):
    mine = write(
        tmp_path / "mine.yaml",
        "extends: translation\ndata: {train: corpus/train}\nall: {dropout: 0.4}\n"
        "systems: {blstm: null, deep: {model: deep.yaml}}\nprofiles: {demo: {systems: {lstm: {dropout: 0.5}}}}",
    )
    write(tmp_path / "deep.yaml", "model: lstm\nbidirectional: yes")
    found = systems(mine, "systems.transformer.dropout=0.6", "systems.transformer.dropout=0.7")
    assert {name: spec.dropout for name, spec in found.items()} == {"lstm": 0.5, "transformer": 0.7, "deep": 0.4}
    assert found["deep"].bidirectional
    assert found["lstm"].units == systems("translation")["lstm"].units  # still resized by the profile
    assert load_recipe(str(mine)).required("train")[0].path == tmp_path / "corpus/train"


def test_a_setting_reaches_one_language():
    found = systems("translit", "systems.uk/lstm.units=10", languages=["uk", "ru"])
    assert found["uk/lstm"].units == 10 != found["ru/lstm"].units


def test_steps_scale_with_the_data_until_the_user_sets_them():
    scaled, fixed = (systems("translation", *settings)["lstm"] for settings in ([], ["all.steps=5000"]))
    sizes = [opennmt.TrainingSize(pairs, 10 * pairs) for pairs in (10, 10_000, 10**7)]
    small, middle, large = (opennmt.steps_for(scaled, size) for size in sizes)
    assert scaled.steps / 4 == small < middle < large == scaled.steps
    assert {opennmt.steps_for(fixed, size) for size in sizes} == {5000}
    asr = systems("speech-cascade")["asr"]
    config = espnet.asr_config(asr, 1, 90_000)
    assert config["max_epoch"] * config["num_iters_per_epoch"] == asr.max_updates


def test_yaml_is_read_as_meant():
    assert parse_yaml("{a: 1e-3, b: 1_2_2_1_1, c: no, no: 007, e: true}", "") == {
        "a": 0.001,
        "b": "1_2_2_1_1",
        "c": "no",
        "no": "007",
        "e": True,
    }
    assert load_recipe("translit", "demo", ["languages=[no]"]).languages == ["no"]
    assert systems("translation", "all.steps=100_000")["lstm"].steps == 100_000


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("systems.lstm.dropuot=0.1", "Did you mean 'dropout'"),
        ("all.beam_size=2", "Did you mean 'decoding.beam_size'"),
        ("systems.lsmt.dropout=0.1", "Did you mean 'lstm'"),
        ("systems.lstm.heads=2", "unknown key 'heads'"),
        ("seed=[1]", "Did you mean 'seeds'"),
        ("seeds=[0]", "greater than or equal to 1"),
        ("data.trian=x", "Did you mean 'train'"),
        ("data.dev=[a, b]", "Only training keys take a list"),
        ("data.test={../x: a}", "without '/' or '..'"),
        ("all.heads=5", r"heads \(5\) does not divide d_model \(96\). Try heads: 4"),
        ("all.dropout=lots", "'dropout' is 'lots'"),
        ("all.steps", "expected KEY=VALUE"),
        ("languages=[ru]", "translit"),
    ],
)
def test_a_wrong_setting_is_explained(setting, message):
    with pytest.raises(OrchestratorError, match=message):
        systems("translation", setting)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("extends: translit\nseeds: [1]\nseeds: [2]", "line 3: duplicate key 'seeds', first given on line 2"),
        ("extends: translit\nall:\n\tsteps: 1", "line 3: YAML allows no tab"),
        ("extends: translit\nsytems: {}", "Did you mean 'systems'"),
        ("extends: translit\nlanguages: [../x]", "without '/'"),
        ("extends: r.yaml", "leads back"),
        ("extends: translit\nformat: 2", "'format'"),
        ("extends: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("extends: translit # é".encode("latin-1"), "line 1: not UTF-8"),
        (LAUGHS, "limit of 100,000 values"),
        ("a: &a [*a]", "limit"),
        ("a: " + "[" * 5000, "limit of 30 levels"),
        ("#" * 300_000, "limit of 256,000 bytes"),
    ],
    ids=range(12),
)
def test_a_wrong_recipe_file_is_explained(tmp_path, content, message):
    with pytest.raises(OrchestratorError, match=message):
        systems(write(tmp_path / "r.yaml", content))


def test_a_recipe_saved_on_windows(tmp_path):
    assert load_recipe(str(write(tmp_path / "r.yaml", "\ufeffextends: translit\r\nseeds: [4]"))).seeds == [4]


def test_the_example_cluster_file():
    cluster = load_cluster(shipped("configs/cluster-example.yaml"))
    assert cluster.job("train").gpus == 4
    assert cluster.job("train").setup == cluster.default.setup != []
    assert cluster.job("score").local


def rendered(folder, recipe):
    cli("render", recipe, "--profile", "thesis", "--out", folder, env={"ORCHESTRATOR_TOOLKIT_PYTHON": "/missing"})
    return {str(path.relative_to(folder)): yaml.safe_load(path.read_text()) for path in folder.rglob("*.yaml")}


def test_the_thesis_transliteration_configs(tmp_path):
    configs = rendered(tmp_path, "translit")
    assert len(configs) == 2 * 13 * 7
    assert configs["mk/transformer-d/train.yaml"].items() >= {
        "enc_layers": 6, "hidden_size": 32, "transformer_ff": 1024, "heads": 8, "batch_size": 128,
        "batch_type": "tokens", "normalization": "tokens", "accum_count": [2], "train_steps": 100_000,
        "learning_rate": 2.0, "decay_method": "noam", "warmup_steps": 8000, "adam_beta2": 0.998,
        "label_smoothing": 0.1, "add_qkvbias": True, "add_ffnbias": True, "param_init": 0,
        "param_init_glorot": True, "max_grad_norm": 0, "attention_dropout": [0.1], "vocab_size_multiple": 1,
    }.items()  # fmt: skip
    assert configs["mk/lstm/train.yaml"].items() >= {
        "encoder_type": "rnn", "enc_layers": 2, "hidden_size": 500, "word_vec_size": 500, "dropout": [0.3],
        "batch_size": 64, "batch_type": "sents", "optim": "sgd", "learning_rate": 1.0, "max_grad_norm": 5,
        "start_decay_steps": 50_000, "decay_steps": 10_000, "src_seq_length": 50, "tgt_seq_length": 52,
    }.items()  # fmt: skip
    search = {"beam_size": 5, "max_length": 100, "max_length_ratio": 0, "length_penalty": "none"}
    assert configs["ko/lstm/decode.yaml"].items() >= search.items()


def test_the_thesis_cascade_configs(tmp_path):
    configs = rendered(tmp_path, "speech-cascade")
    assert {name.partition("/")[0] for name in configs} == {"asr", "lm", "blstm", "transformer"}
    asr, lm = configs["asr/train.yaml"], configs["lm/train.yaml"]
    assert (asr["encoder"], asr["encoder_conf"]["num_layers"], asr["fold_length"]) == ("vgg_rnn", 6, [128_000, 150])
    assert (asr["optim_conf"], asr["max_epoch"], asr["patience"]) == ({"lr": 1.0, "rho": 0.95, "eps": 1e-8}, 15, 3)
    assert (lm["lm_conf"], lm["optim_conf"], lm["batch_size"]) == ({"nlayers": 2, "unit": 650}, {"lr": 1.0}, 1024)
    assert configs["asr/decode.yaml"].items() >= {"beam_size": 20, "lm_weight": 1.0, "ctc_weight": 0.3}.items()
    assert configs["transformer/train.yaml"].items() >= {"accum_count": [8], "train_steps": 200_000}.items()
    assert configs["blstm/train.yaml"]["encoder_type"] == "brnn"


def test_any_file_name_gives_a_run_name(tmp_path):
    assert load_recipe(str(write(tmp_path / "Anna's рецепт (2).yaml", "extends: translit"))).name == "Anna-s-рецепт-2"


@pytest.mark.parametrize(("own", "ours"), [([], True), (["all.toolkit.src_embeddings=glove.txt"], False)])
def test_a_users_own_vectors_replace_the_cooccurrence_start(own, ours):
    spec = systems("translation-tuned", *own, profile="small")["transformer"]
    assert ("pre_word_vecs_dec" in opennmt.train_config(spec, 1)) == ours


def test_an_annealed_rate_ends_with_the_training():
    asr = system_specs(load_recipe("speech-cascade-tuned", "small"))["asr"].model_copy(
        update={"batchsize": 8, "epochs": 64, "max_updates": 1000, "warmup_steps": 100, "learning_rate": 1.0}
    )
    for clips, updates in ((80, 640), (2400, 900), (80_000, 999)):
        corners = espnet.asr_config(asr, 1, clips)["scheduler_conf"]
        assert corners["warmup_steps_list"][:3] == [0, 100, updates]
        assert corners["warmup_lr_list"] == [0, 1, 0.03, 0.03]


@pytest.mark.parametrize(
    ("settings", "sets"),
    [
        (["tst2015=a"], {"tst2013": "iwslt-tst2013", "tst2015": "a"}),
        (["mine=b", "tst2015=a"], {"tst2013": "iwslt-tst2013", "tst2015": "a", "mine": "b"}),
        (["mine=b", "other=c"], {"mine": "b", "other": "c"}),
        (["tst2013=null"], {"tst2015": "iwslt-tst2015"}),
    ],
)
def test_a_test_set_that_stands_in_for_a_shipped_one_leaves_the_others(settings, sets):
    recipe = load_recipe("speech-cascade", "thesis", [f"data.test.{each}" for each in settings])
    assert {name: value.text for name, (value,) in recipe.data["test"].items()} == sets


def test_the_help_lists_every_shipped_recipe():
    assert set(builtin_recipes()) <= {line.strip() for line in cli("run", "--help").stdout.splitlines()}
