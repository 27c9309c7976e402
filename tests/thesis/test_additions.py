"""Which runs get the thesis' tables."""

import pytest
from helpers import write

from orchestrator import read_results
from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.specs.recipe import load_recipe
from orchestrator.thesis import additions
from testbed.made_up_studies import Study

SUBWORDS = {"spec": {"type": "transformer", "text": {"units": "subwords"}}}


def models_in_table_6(study, **record):
    run = MeasuredRun(read_results(study.write(**record)))
    parts = additions.parts(run)
    assert bool(parts) == bool(additions.not_run([run]))
    return [row[0] for part in parts for row in part.tables[0].rows]


@pytest.mark.parametrize(
    ("target", "system", "record", "shown"),
    [
        ("de", {}, {"recipe": "mine", "builds_on": "translation"}, True),
        ("fr", {}, {"recipe": "translation", "builds_on": "translation"}, False),
        ("de", {}, {"recipe": "translation-tuned", "builds_on": "translation-tuned"}, False),
        ("de", {}, {"recipe": "translation", "builds_on": None}, False),
        # Earlier releases did not say what a recipe builds on.
        ("de", {}, {"recipe": "mine"}, True),
        ("de", SUBWORDS, {"recipe": "mine"}, False),
        ("de", SUBWORDS, {"recipe": "translation"}, True),
        ("de", {}, {"recipe": "translation-tuned"}, False),
    ],
)
def test_only_the_thesis_recipe_in_its_direction(tmp_path, target, system, record, shown):
    study = Study(tmp_path, "en", target)
    study.add("transformer", 0, (), **system)
    assert models_in_table_6(study, **record) == ["lstm", "blstm", "transformer"] * shown


def test_added_systems_make_a_file_another_study_and_are_never_left_out(tmp_path):
    study = Study(tmp_path, "en", "de")
    study.add("together", 0, (), kind="ensemble")
    study.add("backward", 0, (), direction=("de", "en"))
    assert models_in_table_6(study, recipe="mine", builds_on="translation") == []
    assert models_in_table_6(study, recipe="translation", builds_on="translation")[3:] == ["together"]


def test_a_recipe_knows_the_shipped_one_that_it_builds_on(tmp_path):
    texts = ["extends: translation", "extends: translation-study", "task: translation"]
    found = [load_recipe(str(write(tmp_path / "translation.yaml", text))).builds_on for text in texts]
    assert found == ["translation", "translation-study", None]
