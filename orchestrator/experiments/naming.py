"""Keeps a run from replacing one of another direction that has the same name.

The name goes to the newer run, so that the same commands serve for every language pair. The earlier run gets its
directions added to its name, and gets the plain name back when it is run again.
"""

from collections.abc import Collection
from contextlib import suppress
from itertools import count

from orchestrator.engine.runs import is_driven
from orchestrator.engine.store import Store
from orchestrator.errors import OrchestratorError
from orchestrator.messages import log, some
from orchestrator.scoring.records import RunRecord
from orchestrator.scoring.results import read_results
from orchestrator.text.direction import Direction


def _stored(store: Store, name: str) -> RunRecord | None:
    with suppress(OrchestratorError):
        return read_results(store.results / name).record
    return None


def _with_directions(name: str, directions: Collection[Direction]) -> str:
    sides = (sorted(set(side)) for side in zip(*directions, strict=True))
    return "-".join([name[:60], *("_".join(codes)[:15].rstrip("_") for codes in sides)])


def _free_name(store: Store, stem: str) -> str:
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not (store.run(name).path.exists() or (store.results / name).exists()))


def _made_way(store: Store, name: str, directions: Collection[Direction]) -> str | None:
    """The run in these directions that had the name before."""
    stem = _with_directions(name, directions)
    for other in (each for each in store.run_names() if each.startswith(stem) and not is_driven(store, each)):
        if (stored := _stored(store, other)) and (stored.name, {*stored.directions}) == (name, {*directions}):
            return other
    return None


def _rename(store: Store, old: str, new: str) -> None:
    for source, target in ((store.run(old).path, store.run(new).path), (store.results / old, store.results / new)):
        if source.exists():
            source.rename(target)


def claim_name(store: Store, name: str, directions: Collection[Direction]) -> str:
    """The name under which the run can go on. It is `name`, unless a run of other directions is at work under that."""
    holder = _stored(store, name)
    if holder is None or {*holder.directions} == {*directions}:
        return name
    own, others = _made_way(store, name, directions), some(list(map(str, holder.directions)))
    if {*holder.directions} < {*directions} and not own:
        return name
    if store.run(name).path.exists() and is_driven(store, name):
        own = own or _free_name(store, _with_directions(name, directions))
        log.warning(f"{name} is running for {others}, so this run is named {own}.")
        return own
    _rename(store, name, aside := _free_name(store, _with_directions(name, holder.directions)))
    log.warning(f"The earlier run {name} ({others}) is kept as {aside}.")
    if own:
        _rename(store, own, name)
    return name
