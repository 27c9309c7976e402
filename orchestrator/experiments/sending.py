"""How many lines a run would send to which hosts. Finding that out sends nothing."""

import tempfile
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

from orchestrator.corpora.corpus import SOURCE
from orchestrator.engine.local import LocalExecutor
from orchestrator.engine.scheduler import Scheduler
from orchestrator.engine.step import Step, with_inputs
from orchestrator.engine.store import Store
from orchestrator.experiments.runner import Run
from orchestrator.files import stored_lines
from orchestrator.messages import some
from orchestrator.specs.routes import Route
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.table import kind_of, stored_spec
from orchestrator.text.written import as_written

_QUICK_BYTES = 200e6  # a dry run reads no larger corpus


class _Sending(NamedTuple):
    host: str
    spec: SystemSpec
    corpus: Step
    route: Route
    is_heard: bool = False
    temperature: float | None = None


class _Unwatched:
    def started(self, step: Step, elsewhere: bool) -> None: ...

    def ended(self, step: Step, failure: str | None) -> None: ...

    def skipped(self, step: Step) -> None: ...

    def tick(self) -> None: ...


def _sendings(step: Step) -> Iterator[_Sending]:
    spec = stored_spec(step.settings["spec"]) if step.kind in ("translate", "synthesize") else None
    if not (spec and (host := kind_of(spec).recipient(spec))):
        return
    for name, (route, is_heard) in step.settings.get("sets", {}).items():
        yield _Sending(host, spec, step.inputs[f"set-{name}"], Route(*route), is_heard)
    if "text" in step.inputs:
        route, temperature = Route(*step.settings["route"]), step.settings["search"].get("temperature")
        yield _Sending(host, spec, step.inputs["text"], route, temperature=temperature)


def _is_quick(step: Step) -> bool:
    needs_only_files = all(need.startswith("corpus:") for need in step.needs)
    return step.stage == "prepare" and needs_only_files and step.disk_bytes < _QUICK_BYTES


def _folders(run: Run, corpora: list[Step], scratch: Store) -> dict[str, Path]:
    """By key, the corpora that are at hand, and those that can be read into the scratch folder in a moment."""
    found = {each.key: run.store.step(each.key).path for each in corpora if run.ledger.is_current(each)}
    steps = with_inputs(each for each in corpora if each.key not in found and all(map(_is_quick, with_inputs([each]))))
    scratch.create()
    Scheduler(scratch, steps, LocalExecutor(scratch, steps, run.options.jobs, []), _Unwatched()).run(lambda: False)
    return {each.key: scratch.step(each.key).path for each in steps if scratch.step(each.key).is_done()} | found


def describe_sending(run: Run) -> Iterator[str]:
    """The shards of one text count once, and so does a line that is in several sets."""
    hosts = dict.fromkeys(each.host for step in run.steps for each in _sendings(step))
    if not hosts:
        return
    sendings = [each for step in run.pending for each in _sendings(step)]
    requests: dict[str, set[Hashable]] = defaultdict(set)
    unknown: dict[str, list[str]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folders = _folders(run, [each.corpus for each in sendings], Store(Path(scratch)))
        for host, spec, corpus, route, is_heard, temperature in sendings:
            if corpus.key not in folders:
                unknown[host].append(corpus.label)
                continue
            lines = set(stored_lines(folders[corpus.key] / SOURCE)) - {""}
            lines = {as_written(line, route.source) for line in lines} if is_heard else lines
            requests[host] |= kind_of(spec).requests(spec, run.store, route, lines, temperature)
    for host in hosts:
        later = (
            f", and those of {some(list(dict.fromkeys(unknown[host])))}, which are not known yet"
            if unknown[host]
            else ""
        )
        yield f"To send to {host}: {len(requests[host]):,} lines{later}."
    if run.undecided():
        yield "More lines may be sent once the choices on dev are made."
