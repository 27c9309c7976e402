"""What a run would do, fetch and take up."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from orchestrator.corpora.registered.download import find_file
from orchestrator.experiments.runner import Run
from orchestrator.experiments.sending import describe_sending
from orchestrator.files import disk_shortages, free_space
from orchestrator.messages import size
from orchestrator.toolkits import runtime
from orchestrator.toolkits.hub import hub_cache


class _Download(NamedTuple):
    text: str
    folder: Path = Path()
    size: float = 0  # if it is known


def _downloads(run: Run) -> Iterator[_Download]:
    data_dir = run.catalog.data_dir
    for name in run.needs("corpus"):
        for file in run.catalog.to_fetch(name).files:
            if not find_file(name, file, data_dir):
                how_big = size(file.size) if file.size else "size not known"
                yield _Download(f"{file.urls[0]} ({how_big}) to {data_dir / name}", data_dir, file.size or 0)
    unconverted = [model for model in run.needs("whisper") + run.needs("hub") if not hub_cache.is_converted(model)]
    if (run.needs("runtime") or unconverted) and not runtime.is_ready():
        folder, count = runtime.folder(), runtime.expected_bytes()
        yield _Download(f"the toolkits ({size(count)}) to {folder}", folder, count)
    for model in unconverted:
        yield _Download(f"the hub model {model}")
    for model in run.needs("hub-source"):
        if model not in unconverted and not hub_cache.source_folder(model).exists():
            yield _Download(f"the hub model {model}")
    for metric, _, model in (need.partition(":") for need in run.needs("metric")):
        yield _Download(f"the environment of {metric} and its model {model}, unless they are at hand")
    for voice in run.needs("voice"):
        yield _Download(f"the voice {voice}, unless it is cached")


def describe(run: Run) -> Iterator[str]:
    yield f"{run.name} ({run.recipe.profile} profile): {len(run.pending)} of {len(run.steps)} steps to do"
    gpus, pending, reasons = run.choose_devices(), set(run.pending), run.reasons()
    for step in run.steps:
        if step in pending:
            yield f"  to do  {step.kind:14}  {step.label}: {reasons.why(step)}"
        else:
            yield f"  done   {step.kind:14}  {step.label}"
    yield from run.plan.left_out_notes()
    if run.undecided():
        yield "Not known yet:"
        yield from (f"  {name}: {why}" for name, why in run.undecided().items())
    yield from filter(None, [run.outdated.warning, run.cpu_estimate(run.pending, gpus).text()])
    yield from describe_sending(run)
    downloads = list(_downloads(run))
    yield "To download:" if downloads else "Nothing to download."
    yield from (f"  {each.text}" for each in downloads)
    yield (
        f"Disk needed: about {size(run.disk_needed())} in {run.store.root} ({size(free_space(run.store.root))} free), "
        f"and {size(sum(each.size for each in downloads))} of downloads."
    )
    needs = [(run.store.root, run.disk_needed()), *((each.folder, each.size) for each in downloads)]
    for shortage in disk_shortages(needs):
        yield f"Warning: {shortage} --workdir, --data-dir and ORCHESTRATOR_CACHE choose other disks."
