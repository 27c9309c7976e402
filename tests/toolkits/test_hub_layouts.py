"""Hub models in their less usual layouts, each as a tiny model."""

import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import ctranslate2
import numpy as np
import pytest
from helpers import ROOT, write

from orchestrator.corpora.corpus import Pair
from orchestrator.errors import OrchestratorError
from orchestrator.inference.text_models import Translator
from orchestrator.specs.routes import Route
from orchestrator.systems.hub.examples import _PairEncoders
from orchestrator.text.direction import Direction
from orchestrator.toolkits.decoding.decoders import CTranslate2Decoder, Search
from orchestrator.toolkits.hub import hub_cache
from orchestrator.toolkits.hub.languages import obstacle
from orchestrator.toolkits.hub.translation import HubText, hub_translator
from orchestrator.toolkits.hub.whisper import Whisper

pytestmark = pytest.mark.toolkits

KNOWN = {"The dog sleeps.": "Der Hund schläft.", "We drink tea.": "Wir trinken Kräutertee."}
NOISE = np.random.default_rng(1).normal(0, 0.1, 16000).astype(np.float32)


@pytest.fixture(scope="module")
def models(tmp_path_factory, toolkit_python):
    folder = tmp_path_factory.mktemp("layouts")
    write(folder / "pairs.json", json.dumps([list(KNOWN.items()), [*KNOWN, *KNOWN.values()]]))
    whisper, _ = hub_cache.ensure_downloaded("openai/whisper-tiny")
    script = Path(__file__).parents[1] / "support/odd_hub_layouts.py"
    subprocess.run([toolkit_python, script, ROOT / "orchestrator/toolkits/launchers", whisper], cwd=folder, check=True)
    return folder


def translator(models, name, target="de"):
    folder = models / "converted" / name
    decoder = CTranslate2Decoder(folder, compute_type="int8")
    return Translator(hub_translator(HubText(folder), decoder, Direction("en", target), Search(2, 400)))


def test_marian_with_a_vocabulary_for_each_side(models):
    assert translator(models, "separate").translate(list(KNOWN)) == list(KNOWN.values())
    labels = json.loads((models / "separate/target_vocab.json").read_text())
    encode = _PairEncoders(HubText(models / "converted/separate"))(SimpleNamespace(route=Route("en", "de")))
    learned = encode(Pair("We drink tea.", "Wir trinken Kräutertee."), None)["labels"]
    assert "".join(list(labels)[number] for number in learned) == "▁Wir▁trinken▁Kräutertee.</s>"


def test_marian_that_ships_one_of_its_two_vocabularies_is_refused(models):
    assert "lacks target_vocab.json" in (models / "lacks-a-file.refused").read_text()
    assert "lacks the vocabulary of target.spm" in (models / "one-sided.refused").read_text()


def test_input_and_output_stay_within_marians_positions(models):
    assert all(translator(models, "endless").translate(["The dog sleeps.", "dog tea " * 50]))


def test_madlad_is_told_its_target_by_a_token(models):
    assert translator(models, "madlad").translate(list(KNOWN)) == list(KNOWN.values())
    assert translator(models, "madlad", "ru").translate(["We drink tea."]) == ["tea. drink We"]
    assert "no token for the language 'fr' (French). It knows de, ru." in obstacle(
        str(models / "madlad"), Direction("en", "fr")
    )


@pytest.mark.parametrize("name", ["distilled", "no-generation-config"])
def test_whisper_detects_recognizes_and_times_words(models, name):
    whisper = Whisper(models / "converted" / name, 1, 1, "auto")
    assert len(whisper.languages(NOISE)) == 99
    [hypothesis] = whisper.recognize([NOISE], "de")
    assert hypothesis.words and all(0 <= word.start <= word.end <= 30 for word in hypothesis.words)


def test_whisper_knows_the_languages_of_its_own_vocabulary(models):
    with pytest.raises(OrchestratorError, match=r"does not know the language 'yue' \(Cantonese\)"):
        Whisper(models / "converted/distilled", 1, 1, "yue")


def test_a_whisper_with_a_short_decoder_does_not_translate(models):
    with pytest.raises(OrchestratorError, match="has not learnt to translate"):
        Whisper(models / "converted/distilled", 1, 1, "de", target="en")


def test_a_gpu_without_int8_is_used(models, monkeypatch):
    """The CPU stands in for a P100."""
    loaded = []

    def on_a_p100(real):
        def load(folder, device, compute_type, **options):
            if compute_type not in ctranslate2.get_supported_compute_types(device):
                raise ValueError("Requested int8 compute type, but the target device does not support it")
            loaded.append((device, compute_type))
            return real(folder, device="cpu", compute_type=compute_type, **options)

        return load

    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", lambda _: {"float32"})
    monkeypatch.setattr("orchestrator.toolkits.runtime.load_cuda_libraries", lambda: None)
    monkeypatch.setattr(ctranslate2, "Translator", on_a_p100(ctranslate2.Translator))
    monkeypatch.setattr(ctranslate2.models, "Whisper", on_a_p100(ctranslate2.models.Whisper))
    Whisper(models / "converted/distilled", 1, 1, "en")
    assert translator(models, "separate").translate(list(KNOWN)) == list(KNOWN.values())
    assert loaded == [("cuda", "float32")] * 2
