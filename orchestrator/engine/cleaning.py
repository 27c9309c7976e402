"""Finds, lists and removes the steps that no run refers to."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from orchestrator.engine.runs import RunSteps, is_driven, read_run, stored_run
from orchestrator.engine.slurm.queue import read_queue
from orchestrator.engine.store import Store
from orchestrator.errors import OrchestratorError
from orchestrator.files import folder_size, locked, read_json, remove

_RESULTS_FILE = "results.json"
_WRITTEN = (_RESULTS_FILE, "resolved-recipe.yaml", "recompute.sh", "text/score-*")  # by a run, among its results


def _with_their_inputs(store: Store, keys: Iterable[str]) -> set[str]:
    found, pending = set(), list(keys)
    for key in pending:
        if key not in found:
            found.add(key)
            pending += store.step(key).links()
    return found


def _in_results(store: Store, name: str) -> list[str]:
    return list((read_json(store.results / name / _RESULTS_FILE) or {}).get("steps", []))


def _steps_of(store: Store, name: str) -> set[str]:
    """All that a run has or once had, with its models that were set aside."""
    in_results = _in_results(store, store.run(name).path.name)
    record = (stored_run(store.run(name)) or RunSteps()) if in_results else read_run(store, name)
    if store.run(name).path.exists() and is_driven(store, name):
        raise OrchestratorError(f"{name} is running. Stop it first: orchestrator stop {name}")
    own = record.all_keys().union(record.earlier, in_results)
    return _with_their_inputs(store, (key for key in store.step_keys() if key.partition(".")[0] in own))


def unused_steps(store: Store, run: str | None = None) -> list[str]:
    """The keys that no run, results.json or job refers to. With `run`, those that only this run refers to."""
    records = {name: read_run(store, name) for name in store.run_names()}
    used = {key for name, record in records.items() if name != run for key in record.all_keys()}
    for results in store.results.glob(f"*/{_RESULTS_FILE}"):
        if results.parent.name != run:
            used.update(_in_results(store, results.parent.name))
    used.update(key for key in store.step_keys() if store.step(key).is_running())
    if any(record.cluster for record in records.values()):
        used.update(key for key, job in read_queue(store).items() if job.active)
    candidates = set(store.step_keys()) if run is None else _steps_of(store, run)
    return sorted(candidates - _with_their_inputs(store, used))


def describe(store: Store, keys: list[str]) -> list[tuple[str, int]]:
    """What these steps are, with their bytes: each model by its system and run, and the others by kind."""
    records = {name: read_run(store, name) for name in store.run_names()}
    had = {name: record.all_keys().union(record.earlier) for name, record in records.items()}
    models = []
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for key in keys:
        folder = store.step(key)
        described, kind = folder.described(), key.rpartition("-")[0]
        if described.stage == "train" and folder.holds_work():
            names = [name for name, own in had.items() if key.partition(".")[0] in own]
            origin = f"from the run {' and '.join(names)}" if names else "from a run that no longer lists it"
            state = "model" if folder.is_done() else "half-trained model"
            models.append((f"the {state} of {described.label}, {origin}", folder_size(folder.path)))
        else:
            counts[kind] += 1
            sizes[kind] += folder_size(folder.path)
    return sorted(models) + [(f"{count} {kind} step(s)", sizes[kind]) for kind, count in counts.items()]


def _remove_run(store: Store, name: str) -> None:
    """Files that a user put among the results stay."""
    results = store.results / name
    for path in [*(each for pattern in _WRITTEN for each in results.glob(pattern)), store.run(name).path]:
        remove(path)
    for folder in (results / "text", results):
        with suppress(OSError):
            folder.rmdir()


def remove_steps(store: Store, keys: list[str], run: str | None = None) -> None:
    """Remove those of keys that are still unused, and then the run if one is named."""
    with locked(store.lock):  # no run starts meanwhile
        for key in set(keys) & set(unused_steps(store, run)):
            store.step(key).marker.unlink(missing_ok=True)  # first, so that half a step is never done
            remove(store.step(key).path)
            remove(store.slurm / key)
        if run is not None:
            _remove_run(store, run)
