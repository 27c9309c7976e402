"""results.json as typed records, also for files that an earlier release wrote."""

import json
from pathlib import Path

import pytest

from orchestrator import OrchestratorError, read_results
from orchestrator.migrations.results import completed
from orchestrator.scoring.records import RunRecord

STORED = Path(__file__).parents[1] / "stored/format-1/results"


def old_run(task, systems):
    stored = {"format": 1, "recipe": task, "profile": "demo", "task": task, "rows": [], "systems": systems}
    return RunRecord.model_validate(completed(stored))


def holds(written, old):
    if isinstance(old, dict):
        return all(key in written and holds(written[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(written) == len(old) and all(map(holds, written, old))
    return written == old


def test_the_records_write_every_old_key_back():
    results = read_results(STORED)
    assert holds(results.record.stored(), json.loads(results.path.read_text()))
    assert "direction" not in results.details
    system = results.record.systems["ru/transformer"]
    assert (system.kind, system.language, system.base) == ("transformer", "ru", "transformer")
    assert (results.record.direction, system.direction) == (("*", "en"), ("ru", "en"))


def test_old_names_become_records():
    systems = {"whisper": {"spec": {"type": "whisper", "hub_id": "a/b"}}, "transcripts": {}, "gold+blstm": {}}
    whisper, supplied, pair = old_run("speech-cascade", systems).systems.values()
    assert (whisper.takes, whisper.direction, whisper.hub_models[0].id) == ("speech", ("en", "en"), "a/b")
    assert (supplied.kind, pair.kind, pair.recognizer, pair.translator) == ("transcripts", "cascade", "gold", "blstm")
    assert old_run("translit", {"he/joint": {"parts": ["joint"]}}).systems["he/joint"].kind == "language"


@pytest.mark.parametrize(("early_stopping", "last"), [(0, 1000), (3, 1000), (3, 400)])
def test_a_scaled_schedule_is_worked_out_from_the_curve(early_stopping, last):
    spec = {"type": "transformer", "passes": 9, "steps": 4000, "checkpoint_steps": 400, "warmup_steps": 800}
    spec |= {"start_decay_steps": 2000, "decay_steps": 40, "decay_method": "noam", "learning_rate": 2.0}
    curve = [{"step": step} for step in range(100, last + 1, 100)]
    system = {"spec": spec | {"early_stopping": early_stopping}, "runs": [{"curve": curve}]}
    settings = old_run("translation", {"a": system}).systems["a"].runs[0].trained_with
    assert [settings[key] for key in ("steps", "checkpoint_steps", "warmup_steps", "learning_rate")] == [
        1000,
        100,
        200,
        1,
    ]


def test_unknown_keys_pass_and_wrong_values_are_named(tmp_path):
    stored = json.loads((STORED / "results.json").read_text()) | {"later": 1}
    (tmp_path / "results.json").write_text(json.dumps(stored))
    assert read_results(tmp_path).record.stored()["later"] == 1
    (tmp_path / "results.json").write_text(json.dumps(stored | {"seeds": "many"}))
    with pytest.raises(OrchestratorError, match="not a valid results file: seeds"):
        _ = read_results(tmp_path).record
