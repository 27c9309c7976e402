"""A translator that also learns from what a recognizer hears in the training speech."""

from itertools import permutations

import pytest
import soundfile
import yaml
from helpers import lines, write
from stand_in_project import Project

from orchestrator.errors import OrchestratorError
from testbed.tone_language import tones

pytestmark = pytest.mark.whole

ROWS = [(said, f"le mot {said[::-1]}") for said in map("".join, permutations("abcd", 3))]
TRAIN, DEV, TEST = ROWS[:16], ROWS[16:20], ROWS[20:]
HEARD = {"model": "transformer", "data": {"train": ["data.train", {"transcribed_by": "asr"}]}}


@pytest.fixture
def project(tmp_path, monkeypatch, caplog):
    return Project(tmp_path, monkeypatch, caplog)


def run(project, systems=None, speech=TRAIN, **settings):
    """Each clip is a recording of its own, also where two have the same words."""
    for take, (part, rows) in enumerate({"speech": speech, "train": TRAIN, "dev": DEV, "test": TEST}.items(), 1):
        for said, _ in rows:
            soundfile.write(project.folder / f"{part}-{said}.wav", tones(said) / take, 16000)
        table = [f"{part}-{said}.wav\t{said}\t{french}" for said, french in rows]
        write(project.folder / f"{part}.tsv", ["audio\tmdw\tfr", *table])
    data = {f"{task}_{part}": f"{part}.tsv" for task in ("asr", "mt") for part in ("train", "dev", "test")}
    recipe = {"task": "speech-cascade", "source": "mdw", "target": "fr", "data": data | {"asr_train": "speech.tsv"}}
    systems = {"asr": {"model": "conformer"}, "mt": HEARD} | (systems or {})
    write(project.recipe, yaml.dump(recipe | {"systems": systems} | settings))
    return project.run().record


def learnt(project, side):
    return lines(project.model("mt") / f"data/train2/{side}.txt")


def test_each_transcript_is_paired_with_the_translation_of_its_clip(project):
    record = run(project, speech=[("dd", ""), *TRAIN])
    transcripts = lines(project.model("mt") / "data/train2/corpus/transcripts/source.txt")
    assert learnt(project, "source") == transcripts[1:] != [said for said, _ in TRAIN]
    assert learnt(project, "target") == [french for _, french in TRAIN]
    assert len(lines(project.model("mt") / "data/train.src")) == 32
    (made,) = record.systems["mt"].synthetic
    assert (made.translated_by, made.lines, made.dropped) == ("asr", 16, {"no translation": 1})
    assert project.run() and project.toolkits.steps == []


def test_a_test_sentence_is_left_out_however_it_is_misheard(project):
    speech = [(TEST[0][0], "autre chose"), ("dd", DEV[0][1]), *TRAIN]
    run(project, speech=speech)
    assert learnt(project, "target") == [french for _, french in TRAIN]
    record = run(project, speech=speech, keep_overlap=True)
    assert learnt(project, "target") == [french for _, french in speech]
    assert {row.in_training for row in record.rows if (row.system, row.split) == ("mt", "dev")} == {1}


def test_it_is_left_out_if_the_speech_has_no_translations(project):
    run(project)
    write(project.folder / "speech.tsv", [line.rpartition("\t")[0] for line in lines(project.folder / "speech.tsv")])
    assert "mt" not in project.run().record.systems
    assert "mt is left out: the recipe has no training speech with translations in 'fr'" in project.said


@pytest.mark.parametrize(
    ("systems", "message"),
    [
        ({"asr": {"model": "conformer", "target": "fr"}}, "asr is no recognizer"),
        ({"asr": {"model": "transformer"}}, "asr is no recognizer"),
        ({"mt": HEARD | {"reverse": True}}, "makes text for a translator of mdw"),
        ({"mt": HEARD | {"model": "conformer"}}, "makes text for a translator of mdw"),
        ({"mt": HEARD | {"data": {"train": [{"transcribed_by": "asr", "path": "x"}]}}}, "or 'transcribed_by'"),
        ({"mt": HEARD | {"data": {"train": [{"transcribed_by": "asr", "beam_size": 1}]}}}, "'beam_size' is for an"),
    ],
)
def test_an_item_that_makes_no_sense_is_refused(project, systems, message):
    with pytest.raises(OrchestratorError, match=message):
        run(project, systems)
