"""What is decided about a hub model without running it."""

import json
import random

import pytest
from helpers import write

from orchestrator.errors import OrchestratorError
from orchestrator.specs.routes import Route
from orchestrator.systems.hub.examples import Examples
from orchestrator.systems.hub.families import hub_values
from orchestrator.systems.hub.whisper import WhisperKind, WhisperSpec
from orchestrator.text.direction import Direction
from orchestrator.toolkits.hub import hub_cache
from orchestrator.toolkits.hub.languages import obstacle, token_for
from orchestrator.toolkits.hub.schedule import HubFinetune, Shape, schedule
from orchestrator.toolkits.hub.whisper_examples import windows

NLLB = ["ace_Arab", "ace_Latn", "arb_Arab", "ayr_Latn", "deu_Latn", "nob_Latn", "srp_Cyrl", "zho_Hans", "zho_Hant"]
T5_SMALL = {"model_type": "t5", "d_model": 512, "d_ff": 2048, "num_layers": 6, "vocab_size": 32128}


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / "cache"))


def folder_with(folder, **files):
    for name, content in files.items():
        write(folder / f"{name}.json", json.dumps(content))
    return str(folder)


@pytest.mark.parametrize(
    ("code", "token"),
    [
        *(("de", "deu_Latn"), ("de-AT", "deu_Latn"), ("aym", "ayr_Latn"), ("ay", "ayr_Latn"), ("ar", "arb_Arab")),
        *(("no", "nob_Latn"), ("zh", "zho_Hans"), ("zh-TW", "zho_Hant"), ("ace_Latn", "ace_Latn")),
        *(("sr", "srp_Cyrl"), ("sr-Latn", None), ("mdw", None)),
    ],
)
def test_our_codes_find_nllbs(code, token):
    assert token_for(code, NLLB) == token


def test_other_families_tokens_and_a_language_with_two_scripts():
    assert token_for("deu", ["__da__", "__de__"]) == "__de__"
    assert [token_for(code, [">>pt_BR<<", ">>pt<<"]) for code in ("pt", "pt-BR")] == [">>pt<<", ">>pt_BR<<"]
    with pytest.raises(OrchestratorError, match="ace_Arab, ace_Latn"):
        token_for("ace", NLLB)


@pytest.mark.parametrize(
    ("code", "tokens", "token"),
    [
        ("pt-BR", ">>por<< >>pob<<", ">>pob<<"),
        ("pt", ">>pob<< >>por<<", ">>por<<"),
        ("zh", ">>cmn<< >>zho<< >>cmn_Hant<< >>cmn_Hans<<", ">>cmn_Hans<<"),
        ("zh-TW", ">>cmn<< >>zho<< >>cmn_Hant<< >>cmn_Hans<<", ">>cmn_Hant<<"),
        ("zh", "<2zh_Hant> <2zh>", "<2zh>"),
        ("nso", "__no__ __ns__", "__ns__"),
        ("hr", ">>hbs<< >>slv<<", ">>hbs<<"),
        ("hr", ">>hbs<< >>hrv<<", ">>hrv<<"),
        ("hr", ">>srp_Latn<<", None),
    ],
)
def test_codes_as_models_spell_them(code, tokens, token):
    assert token_for(code, tokens.split()) == token


def test_a_serbo_croatian_model_reads_each_of_its_standards(tmp_path):
    languages = {"source_lang": "sh", "target_lang": "en"}
    model = folder_with(tmp_path / "sh", config={"model_type": "marian"}, tokenizer_config=languages)
    assert [obstacle(model, Direction(code, "en")) is None for code in ("hr", "sr", "bs", "sl")] == [1, 1, 1, 0]


def test_a_marian_model_with_one_target_or_several(tmp_path):
    config = {"model_type": "marian"}
    one = folder_with(tmp_path / "one", config=config, tokenizer_config={"source_lang": "eng", "target_lang": "de"})
    assert obstacle(one, Direction("en", "de")) is None
    assert "translates eng into de, not de into en" in obstacle(one, Direction("de", "en"))
    group = {"source_lang": "en", "target_lang": "ROMANCE"}
    several = folder_with(tmp_path / "several", config=config, tokenizer_config=group, vocab={">>fr<<": 0})
    assert obstacle(several, Direction("en", "fr")) is None
    assert "no token for the language 'de' (German). It knows fr." in obstacle(several, Direction("en", "de"))


@pytest.mark.parametrize(
    ("config", "source", "target", "cause"),
    [
        ({}, "de", "en", None),
        ({}, "de", "fr", "translates only into English"),
        ({"decoder_layers": 2}, "de", "en", "has not learnt to translate"),
        ({}, "yue", "yue", "does not know the language 'yue'"),
        ({"vocab_size": 51866}, "yue", "yue", None),
        ({"vocab_size": 51864}, "de", "de", "knows only English"),
    ],
)
def test_what_a_whisper_model_can_do_as_it_is(tmp_path, config, source, target, cause):
    model = folder_with(tmp_path, config={"vocab_size": 51865, "encoder_layers": 4, "decoder_layers": 4} | config)
    found = WhisperKind().obstacle(WhisperSpec(type="whisper", hub_id=model), Route(source, target, takes="speech"))
    assert cause in found if cause else found is None


def test_a_folder_that_lacks_something_says_what(tmp_path):
    with pytest.raises(OrchestratorError, match=r"it has no config\.json"):
        hub_values(str(tmp_path))
    folder = folder_with(tmp_path / "t5", config=T5_SMALL)
    with pytest.raises(OrchestratorError, match=r"lacks its tokenizer, which is tokenizer\.json, or spiece\.model"):
        hub_values(folder)
    with pytest.raises(OrchestratorError, match="lacks its weights"):
        hub_values(folder_with(tmp_path / "t5", tokenizer={}))


@pytest.mark.parametrize(
    ("card", "licence"),
    [
        ("---\ntags: [a]\nlicense: mit\n---\nlicense: none\n", "mit"),
        ("---\r\nlicense: other\r\nlicense_name: ours\r\n---\r\n", "ours"),
        ("license: mit\n", None),
        ("---\n[\n---\n", None),
    ],
)
def test_the_licence_is_that_of_the_cards_header(tmp_path, card, licence):
    write(tmp_path / "README.md", card)
    assert hub_cache.licence(str(tmp_path), None) == licence


def test_the_schedule_follows_the_model_and_the_data():
    small, wide = Shape.of(T5_SMALL), Shape.of(T5_SMALL | {"d_model": 2048})
    assert small.parameters == pytest.approx(60.5e6, rel=0.01)
    plans = [schedule(HubFinetune(), small, pairs) for pairs in (100, 1600, 29_000)]
    assert [(plan.steps, plan.learning_rate) for plan in plans] == [(100, 2.5e-4), (300, 5e-4), (400, 5e-4)]
    assert [plan.has_dropout for plan in plans] == [True, True, False]
    plan = schedule(HubFinetune(), wide, 32_000)
    assert (plan.steps, plan.learning_rate, plan.checkpoint_steps) == (6000, 2.5e-4, 500)
    assert schedule(HubFinetune(lora=8), wide, 32_000).learning_rate == 1e-3
    plan = schedule(HubFinetune(steps=7, learning_rate=0.3, lora=True), small, 10)
    assert (plan.steps, plan.learning_rate) == (7, 0.3)


def test_each_pass_holds_every_pair_once_in_the_seeds_order(tmp_path):
    write(tmp_path / "train.jsonl", [json.dumps({"labels": [number] * (1 + number % 7)}) for number in range(40)])
    first, same, other = (
        [example["labels"][0] for example in Examples(tmp_path, False, seed).training(80, 4)] for seed in (1, 1, 2)
    )
    assert sorted(first[:40]) == sorted(first[40:]) == list(range(40))
    assert first == same != other


def test_whispers_windows_hold_each_clip_once_with_its_times():
    def utterance(number, seconds):
        return {
            "path": number,
            "seconds": seconds,
            "tokens": [number],
            "start": [900],
            "no_timestamps": 1000,
            "end": 999,
        }

    assert windows([utterance(1, 20), utterance(2, 10), utterance(3, 1)]) == [
        {"labels": [900, 1000, 1, 2, 999], "clips": [1, 2]},
        {"labels": [900, 1000, 3, 999], "clips": [3]},
    ]
    drawn = windows([utterance(number, 4) for number in range(200)], random.Random(1))
    assert sorted(clip for window in drawn for clip in window["clips"]) == list(range(200))
    assert {len(window["clips"]) for window in drawn} >= {1, 4, 7} and max(len(each["clips"]) for each in drawn) == 7
    timed = next(window for window in drawn if len(window["clips"]) > 1 and window["labels"][1] != 1000)
    first, second = timed["clips"][:2]
    assert timed["labels"][:7] == [900, 1001, first, 1201, 1201, second, 1401]
