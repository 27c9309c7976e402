"""The wheel, the layers and the documented API."""

import ast
import doctest
import os
import re
import subprocess
import sys
import tomllib
import zipfile

import pytest
from helpers import ROOT, parallel_text
from uv import find_uv_bin

import orchestrator

pytestmark = pytest.mark.whole

LAYERS = [
    ["cli", "api"],
    ["experiments", "report", "thesis", "checkup"],
    ["systems"],
    ["inference", "filtering"],
    ["corpora", "toolkits", "scoring"],
    ["specs", "text", "engine"],
    ["migrations"],
]


def test_the_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run(
        [find_uv_bin(), "build", "--quiet", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, ROOT],
        check=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")

    def run(*arguments):
        env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=env, check=True, capture_output=True, text=True
        ).stdout

    assert run("-c", "from orchestrator.files import shipped; print(shipped('recipes'))").startswith(str(tmp_path))
    assert "ka/romanizer" in run("-m", "orchestrator", "run", "translit", "--only", "ka/romanizer")
    assert "Table 5" in run("-m", "orchestrator", "report", "--all")


@pytest.mark.parametrize("group", ["runtime", "comet", "suber"])
def test_the_pins_follow_pyproject_and_hold_no_address(group):
    pins = (ROOT / f"configs/{group}-pins.txt").read_text()
    assert "://" not in pins
    for wanted in tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"][group]:
        pin = re.sub(r"\[\w+\]|[<;].*", "", wanted.lower())
        assert re.search(rf"^{re.escape(pin)}(==| ;|$)", pins, re.M), wanted


def test_imports_go_downwards_only():
    depth = {name: index for index, names in enumerate(LAYERS) for name in names}
    for path in (ROOT / "orchestrator").glob("*/**/*.py"):
        own = path.relative_to(ROOT).parts[1]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("orchestrator."):
                assert depth.get(node.module.split(".")[1], len(LAYERS)) >= depth[own], (path, node.module)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "orchestrator", "--help"]
    imported = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "click" in imported and not imported & {"numpy", "pydantic", "nltk", "torch", "sacrebleu"}


def test_the_python_pages_examples(tmp_path, monkeypatch, toolkit_python, spoken):
    monkeypatch.chdir(tmp_path)
    parallel_text(tmp_path / "corpus/train", "train", 100)
    (tmp_path / "talk.wav").symlink_to(spoken)
    page = (ROOT / "docs/python.md").read_text()
    examples = doctest.DocTestParser().get_doctest(page.replace("```", ""), {}, "python.md", None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert (outcome.failed, outcome.attempted > 10) == (0, True)
    assert all(getattr(orchestrator, name) and f"`{name}" in page for name in orchestrator.__all__)
