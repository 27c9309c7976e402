"""The how-to pages on speech, command by command, with stand-in toolkits."""

import shlex
from itertools import islice, product

import numpy as np
import pytest
import soundfile
from annotated_files import elan
from click.testing import CliRunner
from helpers import write
from manual import blocks
from stand_in_toolkits import StandInToolkits

import orchestrator
from orchestrator.cli import cli
from orchestrator.corpora.speech.annotations import read_annotated
from orchestrator.inference.speech import recognizer
from orchestrator.inference.speech.finding import stretches_at
from testbed.tone_language import tones

pytestmark = pytest.mark.whole

SAID = [" ".join(letters) for letters in islice(product("abcde", repeat=3), 40)]


def french(text):
    return " ".join(["un", "deux", "trois", "quatre", "cinq"]["abcde".index(letter)] for letter in text.split())


@pytest.fixture
def toolkits(tmp_path, monkeypatch):
    """Each of SAID takes one second of new.wav. Tones are no voice, so the first two are said to be speech."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recognizer, "find_stretches", lambda audio, **_: stretches_at(audio, [(0, 1), (1, 2)]))
    soundfile.write("new.wav", np.concatenate([np.resize(tones(text), 16000) for text in SAID]), 16000)
    return StandInToolkits(monkeypatch)


def follow(page, folder):
    printed = []
    for block in blocks(page):
        if block.file:
            write(folder / block.file, block.text)
        for line in block.text.splitlines() if block.language == "sh" else ():
            done = CliRunner().invoke(cli, shlex.split(line)[1:], catch_exceptions=False)
            assert done.exit_code == 0, done.output
            printed.append(done.stdout)
    return printed


def test_the_page_on_recognizers(tmp_path, toolkits):
    header = blocks("recognizer.md", "text")[0].text.splitlines()[0]
    rows = [f"../new.wav\t{at}\t{at + 1}\tAnn\t{text}\t{french(text)}" for at, text in enumerate(SAID)]
    for part, own in (("train", rows[8:]), ("dev", rows[:4]), ("test", rows[4:8])):
        write(tmp_path / f"clips/{part}.tsv", [header, *own])

    printed = follow("recognizer.md", tmp_path)

    assert sorted(name.partition("@")[0] for name in toolkits.trained) == ["asr", "direct", "lm"]
    systems = orchestrator.read_results("work/results/tuned-small").record.systems
    assert len(systems["asr"].choice.candidates) == 4 and systems["direct"].direction == ("mdw", "fr")
    assert printed[3].strip() and printed[6].strip()
    assert [orchestrator.load_model(name).target for name in ("mboshi-asr", "mboshi-french")] == [None, "fr"]


def test_the_page_on_fieldwork(tmp_path, toolkits):
    said = {"TIER_ID": "tx@Ann", "texts": [(at, at + 1, text) for at, text in enumerate(SAID)]}
    meant = {"TIER_ID": "ft@Ann", "PARENT_REF": "tx@Ann", "type": "Symbolic_Association"}
    meant["texts"] = list(enumerate(map(french, SAID)))
    write(tmp_path / "annotated/story.eaf", elan([said, meant], 'RELATIVE_MEDIA_URL="../new.wav"'))
    segments = {"TIER_ID": "tx", "texts": [(0, 1, "?"), (1, 2, "?"), (2, 3, "?")]}
    write(tmp_path / "segmented.eaf", elan([segments], 'RELATIVE_MEDIA_URL="./new.wav"'))

    follow("fieldwork.md", tmp_path)

    final = orchestrator.read_results("work/results/field-small").record.systems["final"]
    assert [each.system for each in final.choice.candidates] == ["asr+transformer", "direct"]
    assert orchestrator.load_model("field-best").target == "fr"
    translator = orchestrator.load_model("field-model/translator")
    for name, count in (("new", 2), ("segmented", 3)):
        tiers = read_annotated(tmp_path / f"drafts/{name}.eaf").tiers
        drafts = {tier.name: [each.text for each in tier.annotations] for tier in tiers}
        assert len(drafts["draft"]) == count and drafts["draft-mt"] == translator.translate(drafts["draft"])
