"""Planning variants, sweeps, back-translation and ensembles. Nothing is trained: dev scores are handed in."""

import pytest
from helpers import parallel_text, write

from orchestrator.corpora.catalog import Catalog
from orchestrator.corpora.fingerprints import Fingerprints
from orchestrator.engine.step import with_inputs
from orchestrator.errors import OrchestratorError
from orchestrator.experiments.findings import output_faults, tuning_fault
from orchestrator.experiments.planning.planner import make_plan
from orchestrator.specs.recipe import load_recipe
from orchestrator.systems.opennmt.vocabulary import subwords_for
from orchestrator.toolkits.configs import opennmt

HEAD = "extends: translation-tuned\ndata: {train: c/train, dev: c/dev, test: c/test}\nsystems:\n"
GRID = "grid: {like: transformer, sweep: {dropout: [0.2, 0.3]}}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    for name, part, size in [("train", "train", 40), ("dev", "dev", 10), ("test", "test", 10), ("more", "train", 30)]:
        parallel_text(folder / "c" / name, part, size)
    write(folder / "mono.de", ["Ein Satz."])
    return folder


@pytest.fixture
def planned(folder):
    def plan(*systems, settings=(), dev=None, head=HEAD, with_tests=True):
        """dev maps the labels of score steps, without ' dev', to their value in every metric."""

        def result(step):
            value = (dev or {}).get(step.label.removesuffix(" dev")) if step.kind == "score" else None
            return (
                None
                if value is None
                else {"rows": [{"metric": each, "value": value} for each in step.settings["metrics"]]}
            )

        path = write(folder / "study.yaml", head + "".join(f"  {system}\n" for system in systems))
        catalog = Catalog(Fingerprints(folder / "fingerprints.json"), folder)
        return make_plan(load_recipe(str(path), "demo", settings), catalog, lambda step: step, result, with_tests)

    return plan


def unrefined(step):
    return unrefined(step.inputs[step.refines]) if step.refines else step


def training(plan, name, seed=1):
    return plan.systems[name].models[seed]["model"]


def trainings(plan):
    return {step.key for step in plan.steps() if step.stage == "train"}


def test_like_copies_the_settings_after_the_profile(planned):
    plan = planned("transformer: {dropout: 0.3}", "deeper: {like: transformer, layers: 4}", "same: {like: transformer}")
    parent, child = (plan.systems[name].spec for name in ("transformer", "deeper"))
    assert (parent.d_model, child) == (96, parent.model_copy(update={"layers": 4}))
    assert training(plan, "same").key == training(plan, "transformer").key


@pytest.mark.parametrize(
    ("settings", "layers", "dropouts"),
    [
        (["all.layers=1"], [1, 1], [0.1, 0.1]),
        (["all.dropout=0.2", "systems.transformer.dropout=0.4"], [2, 4], [0.4, 0.4]),
        (["systems.deep*.dropout=0.5"], [2, 4], [0.1, 0.5]),
    ],
)
def test_a_variant_obeys_set(planned, settings, layers, dropouts):
    specs = [
        system.spec for system in planned("deeper: {like: transformer, layers: 4}", settings=settings).systems.values()
    ]
    assert ([spec.layers for spec in specs], [spec.dropout for spec in specs]) == (layers, dropouts)


def test_set_removes_a_system_of_the_users_own_recipe(planned):
    assert list(planned("a: {like: transformer, layers: 4}", settings=["systems.a=null"]).systems) == ["transformer"]


def test_another_parent_keeps_the_systems_own_settings(planned):
    systems = ["wide: {like: transformer, d_ff: 512}", "deeper: {like: transformer, layers: 4}"]
    spec = planned(*systems, settings=["systems.deeper.like=wide"]).systems["deeper"].spec
    assert (spec.d_ff, spec.layers) == (512, 4)


def test_a_sweep_waits_for_dev_and_then_is_its_best(planned):
    systems = ["transformer: {steps: 7}", GRID, "backward: {like: grid, source: de, target: en}"]
    first = planned(*systems)
    assert (set(first.undecided), len(trainings(first))) == ({"grid", "backward"}, 3)
    assert not any("test" in step.label for step in first.steps(["grid"]) if step.stage != "prepare")
    second = planned(*systems, dev={"grid@dropout=0.2": 10, "grid@dropout=0.3": 11})
    assert (second.undecided, second.systems["grid"].choice.chosen) == ({}, "grid@dropout=0.3")
    assert training(second, "grid").key == training(first, "grid@dropout=0.3").key
    assert (second.systems["backward"].spec.dropout, second.systems["backward"].route.direction) == (0.3, ("de", "en"))
    assert {system for system, split, _ in second.evaluations if split == "test"} == {"transformer", "grid", "backward"}


def test_the_choice_depends_on_no_test_set(planned):
    choosing = [
        with_inputs(planned(GRID, settings=[f"data.test={name}"]).systems["grid@dropout=0.2"].targets)
        for name in ("demo-phrasebook", "multi30k")
    ]
    assert len({frozenset(step.lineage for step in steps if step.stage != "prepare") for steps in choosing}) == 1


def test_choose_by_names_the_metric_and_knows_which_way_is_better(planned):
    dev = {"transformer": 30, "deeper": 20}
    systems = ["deeper: {like: transformer, layers: 4}", "final: {best_of: [transformer, deeper]}"]
    assert planned(*systems, dev=dev).systems["final"].choice.chosen == "transformer"
    choice = planned(*systems, dev=dev, settings=["choose_by=ter"]).systems["final"].choice
    assert (choice.metric, choice.chosen, [each.dev for each in choice.candidates]) == ("ter", "deeper", [30, 20])


@pytest.mark.parametrize(
    ("metric", "ratios", "chosen"),
    [
        ("chrf", (0.9, 1.45), "0.2"),
        ("chrf", (0.9, 1.08), "0.3"),
        ("chrf", (1.6, 1.3), "0.3"),
        ("bleu", (1, 1.45), "0.3"),
    ],
)
def test_padded_output_does_not_win_by_chrf(folder, metric, ratios, chosen):
    def result(step):
        if step.kind == "score":
            is_better = "0.3" in step.label
            rows = [{"metric": metric, "value": 24.0 if is_better else 19.0}]
            return {"rows": rows, "output": {"length_ratio": ratios[is_better]}}

    recipe = load_recipe(str(write(folder / "padded.yaml", f"choose_by: {metric}\n{HEAD}  {GRID}")))
    plan = make_plan(recipe, Catalog(Fingerprints(folder / "f.json"), folder), lambda step: step, result)
    assert plan.systems["grid"].choice.chosen == f"grid@dropout={chosen}"


@pytest.mark.parametrize(("passes", "dropout"), [(60, 0.3), (20, 0.2), (2, 0.1)])
def test_dropout_follows_the_number_of_passes(planned, passes, dropout):
    system = "a: {like: transformer, dropout: 0.3, fit_dropout: true, steps: 600, batch_size: 1000}"
    size = opennmt.TrainingSize(1000, 600_000 // passes)
    assert opennmt.train_config(planned(system).systems["a"].spec, 1, size)["dropout"] == [dropout]


def test_the_mean_of_the_seeds_decides(folder):
    values = {("0.2", 1): 10, ("0.2", 2): 30, ("0.3", 1): 18, ("0.3", 2): 19}

    def result(step):
        if step.kind == "score":
            trained = step.inputs["output0"].inputs["model"].settings
            return {"rows": [{"metric": "bleu", "value": values[str(trained["spec"]["dropout"]), trained["seed"]]}]}

    recipe = load_recipe(str(write(folder / "seeds.yaml", f"seeds: [1, 2]\n{HEAD}  {GRID}")))
    plan = make_plan(recipe, Catalog(Fingerprints(folder / "f.json"), folder), lambda step: step, result)
    assert [
        (each.dev, each.system == plan.systems["grid"].choice.chosen) for each in plan.systems["grid"].choice.candidates
    ] == [(20, True), (18.5, False)]


def test_decoding_keys_sweep_without_training_and_a_longer_list_trains_what_is_new(planned):
    assert len(trainings(planned("beams: {like: transformer, sweep: {decoding.beam_size: [1, 2, 3]}}"))) == 1
    longer = planned(GRID, settings=["systems.grid.sweep.dropout=[0.2, 0.25, 0.3]"])
    assert len(trainings(longer) - trainings(planned(GRID))) == 1


def test_no_test_decodes_dev_alone_with_the_same_models(planned):
    whole, tuning = planned("b: {like: transformer}"), planned("b: {like: transformer}", with_tests=False)
    assert ({split for _, split, _ in tuning.evaluations}, trainings(tuning)) == ({"dev"}, trainings(whole))
    assert not any("set-test" in step.inputs for step in tuning.steps() if step.stage == "decode")


def test_back_translation_and_distillation_by_the_translators_direction(planned):
    plan = planned(
        "backward: {like: transformer, source: de, target: en}",
        "mixed: {like: transformer, data: {train: [{path: c/train, weight: 2}, "
        "{text: mono.de, translated_by: backward, shards: 3, tag: true}, "
        "{text: data.train, translated_by: transformer}]}}",
    )
    data = training(plan, "mixed").inputs["data"]
    made = [
        (step.settings["backward"], step.inputs["model"].label)
        for step in map(unrefined, data.inputs.values())
        if step.kind == "synthesize"
    ]
    assert made == [(True, "backward")] * 3 + [(False, "transformer")]
    assert [(part["weight"], part["marked"]) for part in data.settings["parts"].values()] == [
        (2, False),
        *[(1, True)] * 3,
        (1, False),
    ]


def test_held_out_lines_stay_out_of_a_systems_own_data(planned):
    plan = planned(
        "own: {like: transformer, data: {train: [{path: c/train, weight: 2}]}}",
        head=HEAD.replace(", dev: c/dev, test: c/test", ""),
    )
    used = [unrefined(training(plan, name).inputs["data"].inputs["train"]) for name in ("transformer", "own")]
    assert used[0].key == used[1].key and used[0].settings["held_out"] == ["dev", "test"]


def test_several_directions_get_tags(planned):
    plan = planned("both: {like: transformer, data: {train: [c/train, {path: c/train, source: de, target: en}]}}")
    assert tuple(route.stored for route in plan.systems["both"].routes) == (("en", "de", "de"), ("de", "en", "en"))


def test_absent_optional_data_leaves_systems_out(planned):
    plan = planned(
        "backward: {like: transformer, source: de, target: en}",
        "a: {like: transformer, data: {train: [data.train, {text: data.mono, translated_by: backward}]}}",
        "b: {like: transformer, data: {train: [c/train, {path: c/absent, optional: true}]}}",
        "c: {from: a}",
        "final: {best_of: [a, transformer, b]}",
        dev={"transformer": 1},
    )
    assert (list(plan.left_out), plan.systems["final"].choice.chosen) == (["a", "b", "c"], "transformer")
    assert "no data.mono" in plan.left_out["a"]


def test_a_shared_vocabulary_allows_an_ensemble(planned):
    plan = planned(
        "other: {like: transformer, text.vocabulary_from: transformer, data: {train: c/more}}",
        "two: {ensemble: [transformer, other], decoding.beam_size: 2}",
        "seeds: {ensemble: [other]}",
        settings=["seeds=[1, 2]"],
    )
    assert plan.systems["two"].models[2]["member2"].key == training(plan, "other", 2).key
    assert [step.key for role, step in plan.systems["seeds"].models[None].items() if role != "penalty"] == [
        training(plan, "other", seed).key for seed in (1, 2)
    ]


def test_a_fine_tuning_holds_out_its_own_dev_and_is_scored_on_the_recipes(planned):
    plan = planned("same: {from: transformer}", "tuned: {from: transformer, finetune: {mix: 1}, data: {train: c/more}}")
    assert plan.evaluations["same", "test", 1].key == plan.evaluations["transformer", "test", 1].key
    data = training(plan, "tuned").inputs["data"].inputs
    assert (data["dev"].settings["held_out"], set(data)) == (["dev"], {"train", "parent-train", "dev", "vocabulary"})
    assert plan.evaluations["tuned", "dev", 1].inputs["corpus0"].label == "dev"


@pytest.mark.parametrize(("mix", "routes"), [(0, [("de", "en", None)]), (1, [("de", "en", "en"), ("en", "de", None)])])
def test_a_new_direction_gets_a_tag_only_where_the_model_has_another(planned, mix, routes):
    plan = planned(f"child: {{from: transformer, finetune: {{mix: {mix}}}, source: de, target: en}}")
    assert [route.stored for route in training(plan, "child").inputs["data"].context["train"].values()] == routes


def test_a_fine_tunings_vocabulary_leaves_its_lineage_as_earlier_releases_had_it(planned):
    plan = planned("tuned: {from: transformer, finetune: {}}", "again: {from: tuned, finetune: {}}")
    first, second = (training(plan, name).inputs["data"].inputs["vocabulary"] for name in ("tuned", "again"))
    assert first.lineage == second.lineage == training(plan, "transformer").inputs["data"].lineage
    assert second.inputs["parent"].key == first.key


def test_a_straight_line_peaks_at_the_rate_itself_however_it_is_shortened(planned):
    plan = planned(
        "line: {like: transformer, decay_method: linear, learning_rate: 0.004}", "tuned: {from: line, finetune: {}}"
    )
    sizes = {"line": (200, 3000), "tuned": (200, 3000, 500, False), "transfer": (200, 3000, 500, True)}
    fitted = [
        opennmt.fitted(plan.systems["line" if name == "line" else "tuned"].spec, opennmt.TrainingSize(*size))
        for name, size in sizes.items()
    ]
    assert [(each.decay_method, each.steps, each.learning_rate) for each in fitted] == [
        ("linear", 375, 0.004),
        ("linear", 100, pytest.approx(0.0004)),
        ("linear", 400, 0.004),
    ]


@pytest.mark.parametrize(("pairs", "steps", "share"), [(200, 100, 0.1), (5000, 1172, 0.25), (10**6, 1500, 0.5)])
def test_a_fine_tunings_length_and_rate_follow_the_data(planned, pairs, steps, share):
    def peak(config):
        return config["learning_rate"] / (config["hidden_size"] * config["warmup_steps"]) ** 0.5

    plan = planned(
        "a: {from: transformer, finetune: {}}", "b: {from: transformer, finetune: {steps: 30, learning_rate: 0.002}}"
    )
    parent = opennmt.train_config(plan.systems["transformer"].spec, 1)
    default, given = (
        opennmt.train_config(plan.systems[name].spec, 1, opennmt.TrainingSize(pairs, 15 * pairs)) for name in "ab"
    )
    assert (default["train_steps"], peak(default)) == (steps, pytest.approx(share * peak(parent)))
    assert (given["train_steps"], peak(given)) == (30, pytest.approx(0.002))


def test_a_subword_vocabulary_follows_the_data_unless_it_is_set(planned):
    plan = planned("fixed: {like: transformer, text.vocabulary: 2000}")
    sizes = [
        [subwords_for(system.spec.text, pairs) for pairs in (100, 6000, 10**6)] for system in plan.systems.values()
    ]
    assert sizes == [[500, 1500, 2000], [2000] * 3]


BACKWARD = "back: {like: transformer, source: de, target: en}"


@pytest.mark.parametrize(
    ("systems", "message"),
    [
        (["a: {like: b}", "b: {like: a}"], "line 4: system a: it depends on itself, in the cycle a -> b -> a"),
        (
            [
                GRID.replace("sweep", "data: {train: [{text: mono.de, translated_by: b}]}, sweep"),
                "b: {like: grid, source: de, target: en}",
            ],
            "line .*cycle",
        ),
        (
            ["a: {like: transformer}", "b: {like: transfomer}"],
            "line 5: system b: like: there is no system 'transfomer'. Did you mean 'transformer'",
        ),
        (["a: {from: transfomer}"], "line 4: .*no system, no folder and no hub id.*Did you mean 'transformer'"),
        (["a: {best_of: [transformer, x]}"], "line 4: .*no system 'x'"),
        ([BACKWARD, "a: {best_of: [transformer, back]}"], "line 5: .*do not meet"),
        ([BACKWARD, "a: {ensemble: [transformer, back]}"], "line 5: .*back does not translate en into de"),
        (
            ["a: {like: transformer, data: {train: [{text: mono.de, translated_by: transformer}]}}"],
            "line 4: .*mono.de is in 'de', and transformer translates en into de",
        ),
        (
            ["a: {from: transformer, source: de, target: en}"],
            "line 4: .*knows en into de, which does not meet de into en",
        ),
        (
            [GRID, "a: {like: grid, data: {train: [{text: mono.de, translated_by: nobody}]}}"],
            "line 5: .*no system 'nobody'",
        ),
        ([GRID, "a: {like: grid, data: {train: c/absent}}"], "c/absent does not exist"),
        (
            ["a: {like: transformer, text.vocabulary: 300}", "b: {ensemble: [transformer, a]}"],
            "line 5: .*different vocabularies. Give a the setting text.vocabulary_from: transformer",
        ),
        (["a: {ensemble: [transformer]}"], r"Set seeds: \[1, 2\]"),
        (["a: {like: transformer, sweep: {dropuot: [0.1]}}"], "line 4: .*Did you mean 'dropout'"),
        (["a: {like: transformer, sweep: {dropout: 0.1}}"], "takes a list"),
        (
            [f"a: {{like: transformer, sweep: {{steps: {list(range(1, 31))}, layers: {list(range(1, 21))}}}}}"],
            "600 combinations, and the limit is 500",
        ),
        (["a: {from: transformer, layers: 3}"], "trained already, so 'layers' cannot change"),
        (["a: {from: transformer, finetune: {}, steps: 3}"], "Use finetune.steps"),
        (["a: {like: transformer, finetune: {}}"], "'finetune' needs 'from'"),
        (["a: {from: transformer, data: {train: c/more}}"], "add finetune"),
        (["a: {like: transformer, from: transformer}"], "both 'like' and 'from'"),
        (["a: {best_of: [transformer], layers: 3}"], "line 4: unknown key 'layers'"),
        (["a: {outputs: {tset: mono.de}}"], "no set 'tset'. Did you mean 'test'"),
        (["a: {outputs: {test: mono.de}}", "b: {best_of: [a, transformer]}"], "a has no score on a dev set"),
        (["a: {outputs: {test: mono.de}}", "b: {from: a}"], "no model that takes new input"),
        (["a: {like: transformer, data: {train: [{text: mono.de}]}}"], "has 'path', or 'text' with 'translated_by'"),
    ],
)
def test_a_study_that_cannot_work_is_refused_with_its_line(planned, systems, message):
    with pytest.raises(OrchestratorError, match=message):
        planned(*systems)


def test_bad_output_is_named_with_a_setting():
    fine = {"length_ratio": 1.0, "looping": 0.01, "copied": 0.02, "at_limit": 0.0}
    assert list(output_faults(fine, fine)) == []
    assert list(output_faults(fine | {"looping": 0.4}, fine, reads_text=False)) == ["40% of the lines loop."]
    looping, long = output_faults(fine | {"length_ratio": 1.49, "looping": 0.4}, fine)
    assert "40% of the lines loop" in looping and "no_repeat_ngram" in looping and "49% too long" in long
    assert list(output_faults(fine | {"copied": 0.3}, fine | {"copied": 0.3})) == []
    assert (tuning_fault("wer", 5, 6, True), tuning_fault("bleu", 6, 5, True)) == (None, None)
    assert "worse on dev than its parent (wer 6.00 against 5.00)" in tuning_fault("wer", 6, 5, False)


def test_reverse_goes_against_the_recipe_however_often_it_is_said(planned):
    systems = [
        "back: {like: transformer, reverse: true}",
        "again: {like: back, reverse: true}",
        "forth: {like: back, reverse: false}",
        "named: {like: transformer, source: de, target: en}",
    ]
    plan = planned(*systems, settings=["systems.back.reverse=true"])
    assert plan.systems["back"].route.direction == ("de", "en")
    assert training(plan, "back").key == training(plan, "again").key == training(plan, "named").key
    assert training(plan, "forth").key == training(plan, "transformer").key


def test_needs_names_a_data_key(planned):
    with pytest.raises(OrchestratorError, match=r"system back: needs: 'momo' is no data key.*'mono'"):
        planned("back: {like: transformer, needs: momo}")


@pytest.mark.parametrize(
    ("recipe", "with_mono"),
    [("translation-study", "together"), ("translation-low-resource", "both")],
)
def test_a_shipped_recipe_back_translates_only_if_it_has_text(planned, recipe, with_mono):
    head = HEAD.replace("translation-tuned", recipe).removesuffix("systems:\n")
    without, plan = planned(head=head), planned(head=head.replace("{train", "{mono: mono.de, train"))
    assert set(without.left_out) == {"backward", "augmented", with_mono} and len(trainings(without)) == 1
    assert not plan.left_out and len(trainings(plan)) == 3 and trainings(without) < trainings(plan)
    assert plan.systems["backward"].route.direction == ("de", "en")
    assert with_mono in [each.system for each in plan.systems["final"].choice.candidates]
