"""Training text that is spelled unlike the dev set, through a whole run with stand-in toolkits."""

import pytest
from helpers import lines, write
from stand_in_project import Project

pytestmark = pytest.mark.whole

SUBWORDS = {
    "systems.lstm": None,
    "systems.transformer.text": {"units": "subwords", "vocabulary": 80, "max_length": 300},
}


@pytest.fixture
def project(tmp_path, monkeypatch, caplog):
    project = Project(tmp_path, monkeypatch, caplog)
    for part, word in (("train", "jach ’ a"), ("dev", "jach'a")):
        write(tmp_path / f"{part}.de", [f"{word} {word} {word} {line}" for line in lines(tmp_path / f"{part}.de")])
    return project


def learnt(project):
    """The training targets as text."""
    return ["".join(line.split()).replace("▁", " ").strip() for line in lines(project.model() / "data/train.tgt")]


def test_a_run_notices_and_names_the_replacement(project):
    (warning,) = [each for each in project.run(settings=SUBWORDS).record.warnings if "unlike" in each]
    assert """replacements: {de: {" ’ ": "'"}}""" in warning
    assert learnt(project)[0].startswith("jach ’ a jach")


@pytest.mark.parametrize("remedy", [{"spell_like_dev": True}, {"replacements": {"de": {" ’ ": "'"}}}])
def test_either_remedy_respells_the_training_text_alone(project, remedy):
    results = project.run(settings=SUBWORDS | remedy)
    assert sorted(learnt(project)) == sorted(line.replace(" ’ ", "'") for line in lines(project.folder / "train.de"))
    assert not [each for each in results.record.warnings if "unlike" in each]
    assert lines(results.rows[-1].references) == lines(project.folder / "test.de")


def test_subword_dropout_writes_the_same_text_in_several_ways(project):
    project.run(settings=SUBWORDS | {"systems.transformer.text.subword_dropout": 0.2})
    assert sorted(learnt(project)) == sorted(lines(project.folder / "train.de") * 20)
    assert len(set(lines(project.model() / "data/train.tgt"))) > 10 * len(set(learnt(project)))


def test_misspelling_varies_the_sources_and_spares_their_marks_and_the_targets(project):
    both_ways = {"train": ["data.train", {"path": "data.train", "source": "de", "target": "en"}]}
    project.run(settings=SUBWORDS | {"systems.transformer": {"text.misspelling": 0.1, "data": both_ways}})
    assert sorted(learnt(project)) == sorted(
        (lines(project.folder / "train.de") + lines(project.folder / "train.en")) * 20
    )
    sources = lines(project.model() / "data/train.src")
    assert {line.split()[0] for line in sources} == {"<lang:de>", "<lang:en>"}
    assert len(set(sources)) > 10 * len(set(learnt(project)))


def test_a_published_figure_holds_only_for_its_tokenization(project):
    figure = {"system": "theirs", "metric": "bleu", "value": 1.0, "source": "A paper", "tokenize": "none"}
    assert not project.run(settings={"published": [figure]}).record.published
    (kept,) = project.run(settings={"published": [figure], "tokenize": "none"}).record.published
    assert kept.value == 1.0
