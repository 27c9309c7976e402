"""What `text.clean` drops."""

import pytest
from helpers import lines, parallel_text, read, write
from stand_in_project import Project

pytestmark = pytest.mark.whole


def test_one_misaligned_paragraph_costs_one_pair(tmp_path, monkeypatch, caplog):
    project = Project(tmp_path, monkeypatch, caplog)
    parallel_text(tmp_path / "train", "train", 20)
    for code, line in (("en", "Yes."), ("de", "Ein langer Absatz. " * 400)):
        write(tmp_path / f"train.{code}", [*lines(tmp_path / f"train.{code}"), line.strip()])
    project.run(settings={"all.text.clean": True}, only="transformer", no_test=True)
    result = read(project.model() / "data/done.json")
    assert (result["lines"], result["dropped"]) == (20, {"lengths far apart": 1})
