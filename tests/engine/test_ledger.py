"""The engine's rules, on steps of its own."""

from dataclasses import replace
from pathlib import Path

import pytest
from helpers import write
from stand_in_toolkits import StandInToolkits
from stand_ins import schedule

from orchestrator import OrchestratorError
from orchestrator.engine.keeping import Keeper
from orchestrator.engine.ledger import Ledger
from orchestrator.engine.local import LocalExecutor
from orchestrator.engine.step import Step, revised
from orchestrator.engine.store import Store
from orchestrator.experiments.watching import CpuEstimate
from orchestrator.files import remove, write_json


def copy(job):
    """Writes its setting, what its inputs wrote, and the file that the context names."""
    parts = [Path(name, "model").read_text() for name in job.inputs if not job.settings["points"]]
    outside = Path(job.context["file"]).read_text() if job.context else ""
    with Path("model").open("a") as file:
        file.write("".join([job.label, *parts, outside]))
    if outside == "fails":
        raise OrchestratorError("It broke.")
    return {"decoding_seconds": id(job)}


@revised("It is better.")
def better_copy(job):
    return copy(job)


def step(kind, stage, *inputs, file=None, points=False, **more):
    context = {"file": str(file)} if file else {}
    named = {each.kind: each for each in inputs}
    return Step(kind, kind, stage, copy, {"points": points}, named, context, points_to_inputs=points, **more)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs steps, and gives the kinds of those that had to."""
    toolkits, store = StandInToolkits(monkeypatch), Store(tmp_path / "work")

    def run(*targets):
        toolkits.steps.clear()
        schedule(store, targets, lambda steps: LocalExecutor(store, steps, 1, []))
        return toolkits.steps

    run.store = store
    return run


def test_revisions_and_versions_change_keys_and_no_lineage():
    data = step("data", "prepare")
    changed = [
        replace(data, action=better_copy),
        replace(data, libraries=("click",)),
        replace(data, versions={"x": "2"}),
    ]
    models = [step("train", "train", each) for each in (data, *changed)]
    assert len({model.key for model in models}) == 4 and {model.lineage for model in models} == {models[0].key}


def test_generated_data_holds_up_no_training_and_given_data_does(run):
    given, backward = step("given", "prepare"), step("backward", "train", cost=9)
    synthetic = step("synthetic", "prepare", step("decode", "decode", backward))
    assert run(step("forward", "train", synthetic), given) == ["given", "backward", "decode", "synthetic", "forward"]


@pytest.mark.parametrize(("points", "follows"), [(True, ["train"]), (False, ["train"]), (None, [])])
def test_what_a_step_points_to_counts_as_its_content(run, tmp_path, points, follows):
    audio = step("audio", "prepare", file=write(tmp_path / "audio", "one"))
    listed = replace(step("list", "prepare", audio, points=points is not False), points_to_inputs=bool(points))
    model = step("train", "train", listed)
    run(model)
    remove(run.store.step(audio.key).path)
    assert run(model) == ["audio"]
    remove(run.store.step(audio.key).path)
    write(tmp_path / "audio", "two")
    assert run(model) == ["audio", "list", *follows]


@pytest.mark.parametrize(("resumes", "input_changes", "left"), [(False, False, 1), (True, False, 2), (True, True, 1)])
def test_a_step_resumes_only_if_it_says_so_and_reads_the_same(run, tmp_path, resumes, input_changes, left):
    data = step("data", "prepare", file=write(tmp_path / "data", "one"))
    shards = step("shards", "decode", data, file=write(tmp_path / "outcome", "fails"), resumes=resumes)
    run(shards)
    write(tmp_path / "outcome", "")
    if input_changes:
        remove(run.store.step(data.key).path)
        write(tmp_path / "data", "two")
    run(shards)
    assert (run.store.step(shards.key).path / "model").read_text().count("shards") == left


def test_a_kept_training_follows_a_retrained_one(run):
    def plan(action, refused=()):
        keeper = Keeper(Ledger(run.store))
        keeper.refused = set(refused)
        backward = keeper.keep(replace(step("backward", "train"), action=action, label=action.__name__))
        synthetic = replace(step("synthetic", "prepare", backward), action=action)
        return backward, keeper.keep(step("forward", "train", synthetic))

    backward, forward = plan(copy)
    run(forward)
    kept = plan(better_copy)[1]
    assert run(kept) == [] and kept.as_read(forward.inputs["synthetic"]).key == forward.inputs["synthetic"].key
    assert run(plan(better_copy, [backward.lineage])[1]) == ["backward", "synthetic", "forward"]


def test_a_training_with_former_settings_is_kept_until_its_successor_has_begun(run):
    formerly = replace(step("train", "train"), action=better_copy)
    planned = replace(formerly, settings={"points": False, "fitted": True}, formerly=formerly)
    run(step("train", "train"))
    assert Keeper(Ledger(run.store)).keep(planned).key == formerly.lineage
    run(planned)
    run.store.step(planned.key).marker.unlink()
    assert Keeper(Ledger(run.store)).keep(planned) is planned


def test_long_cpu_trainings_are_estimated_and_then_measured(run):
    long, short = step("long", "train", cpu_seconds=7200), step("short", "train", cpu_seconds=400)
    assert CpuEstimate(run.store, [short], 1, 1, "demo").text() is None
    estimate = CpuEstimate(run.store, [long, short], 1, 1, "demo")
    assert "about 2.0 h for long. All 2 trainings need about 2.1 h." in estimate.text() and "`like" in estimate.text()
    run.store.step(short.key).path.mkdir(parents=True)
    assert estimate.measured(short) is None
    write_json(run.store.step(short.key).progress_file, {"done": 5, "saved": 0, "total": 900, "seconds_left": 800})
    assert "short needs 13.3 min more" in estimate.measured(short) and "need 4.2 h" in estimate.measured(short)
