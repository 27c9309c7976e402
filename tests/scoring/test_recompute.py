"""The commands in a results folder give its scores, with the public tools."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import write

from orchestrator.scoring.metrics import score_lines
from orchestrator.scoring.recompute import recompute_script
from orchestrator.scoring.records import RunRecord

GERMAN = (
    ["Das ist ein kleiner Test, oder?", "", "Er kam gestern um 3.5 Uhr nach Hause.", "a"],
    ["Das ist ein kleiner Test, nicht?", "Nichts gehört.", "Er kam gestern um 3.5 Uhr heim.", "a"],
    ["Dies ist ein Test, oder?", "Nichts.", "Gestern kam er nach Hause.", "b"],
)
CHINESE = ["我们今天去学校 上课。", "他很高兴"], ["我们明天去学校上课。", "他 非常高兴"]
NAMES = ["Yuri\tIuri\tJuri", "jana\tYana", "Oleg", "Ina"], ["Iuri", "Jana", "Oleg", "Inna"], ["Juri", "Yana", "", ""]
CASES = [
    *((metric, "de", GERMAN[:2]) for metric in ("bleu_tok", "chrf", "wer", "cer")),
    *((metric, "de", GERMAN) for metric in ("bleu", "chrf++", "ter", "ed", "accuracy", "wer")),
    *((metric, "zh", CHINESE) for metric in ("bleu", "ter", "wer", "cer")),
    *((metric, "en", NAMES) for metric in ("accuracy_top3", "mrr")),
    ("ned_lc", "en", (["Yuri", "jana", "Oleh", ""], *NAMES[1:])),
]


@pytest.mark.whole
def test_every_command_gives_the_stored_value(tmp_path):
    folder, rows = tmp_path / "a results folder", []
    for at, (metric, language, (output, *references)) in enumerate(CASES):
        score, texts, _ = score_lines(metric, output, references, lang=language)
        files = [write(folder / f"{at}.{n}", each).name for n, each in enumerate([texts.hypotheses, *texts.references])]
        paths = {"hypotheses": files[0], "references": files[1], "further_references": files[2:]}
        rows.append({"system": language, "split": "it's $test", "metric": metric} | vars(score) | paths)
    systems = {code: {"kind": "outputs", "direction": ("fr", code), "base": code} for _, code, _ in CASES}
    run = {"format": 1, "recipe": "r", "profile": "demo", "task": "translation", "direction": ("fr", "de")}
    script = recompute_script(RunRecord.model_validate(run | {"rows": rows, "systems": systems}))
    assert script.count("orchestrator score") == 1  # no public tool has WER against several references
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-e", write(folder / "run.sh", script)], capture_output=True, env=os.environ | path)
    assert done.returncode == 0, done.stderr
    lines = done.stdout.decode().splitlines()
    for row, said, found in zip(rows, lines[::2], lines[1::2], strict=True):
        assert said == f"{row['system']}, it's $test, {row['metric']}: {row['value']:.4f}" and row["value"] not in (
            0,
            100,
        )
        value, within = (found.split()[1], 0.005) if found.startswith("WER") else (found, 1e-4)
        assert float(value) == pytest.approx(row["value"], abs=within), said
