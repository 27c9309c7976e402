"""The kind of system that docs/internals.md adds, in a copy of the package."""

import shutil

import pytest
import sacrebleu
from helpers import ROOT, cli, lines, parallel_text, write
from manual import blocks

import orchestrator

pytestmark = pytest.mark.whole


def test_a_new_kind_is_one_module_and_one_entry_in_the_table(tmp_path):
    for folder in ("orchestrator", "configs", "recipes"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for block in blocks("internals.md"):
        write(tmp_path / block.file, block.text)
    with (tmp_path / "orchestrator/systems/table.py").open("a") as table:
        table.write('from orchestrator.systems import copying\nKINDS["copy"] = copying.Copy()\n')
    parallel_text(tmp_path / "test", "test", 20)
    write(tmp_path / "copy.yaml", "task: translation\ndata: {test: ./test}\nsystems: {baseline: {model: copy}}\n")

    cli("run", "copy.yaml", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)})

    expected = sacrebleu.corpus_chrf(lines(tmp_path / "test.en"), [lines(tmp_path / "test.de")]).score
    results = orchestrator.read_results(tmp_path / "work/results/copy-demo")
    assert results.value("baseline", "chrf") == pytest.approx(expected)
