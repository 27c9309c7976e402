"""What a run would do, fetch and take up."""

from collections.abc import Iterator

from orchestrator.corpora.registered.download import find_file
from orchestrator.experiments.runner import Run
from orchestrator.files import free_space
from orchestrator.messages import size
from orchestrator.toolkits import runtime
from orchestrator.toolkits.hub import hub_cache


def _downloads(run: Run) -> Iterator[tuple[str, float]]:
    for name in run.needs("corpus"):
        for file in run.catalog.to_fetch(name).files:
            if not find_file(name, file, run.catalog.data_dir):
                how_big = size(file.size) if file.size else "size not known"
                yield f"{file.urls[0]} ({how_big}) to {run.catalog.data_dir / name}", file.size or 0
    unconverted = [model for model in run.needs("whisper") + run.needs("hub") if not hub_cache.is_converted(model)]
    if (run.needs("runtime") or unconverted) and not runtime.is_ready():
        yield (
            f"the toolkits ({size(runtime.expected_bytes())}) to {runtime.folder()}",
            runtime.expected_bytes(),
        )
    for model in unconverted:
        yield f"the hub model {model}", 0
    for model in run.needs("hub-source"):
        if model not in unconverted and not hub_cache.source_folder(model).exists():
            yield f"the hub model {model}", 0
    for metric, _, model in (need.partition(":") for need in run.needs("metric")):
        yield f"the environment of {metric} and its model {model}, unless they are at hand", 0
    for voice in run.needs("voice"):
        yield f"the voice {voice}, unless it is cached", 0


def describe(run: Run) -> Iterator[str]:
    yield f"{run.name} ({run.recipe.profile} profile): {len(run.pending)} of {len(run.steps)} steps to do"
    gpus, pending, reasons = run.choose_devices(), set(run.pending), run.reasons()
    for step in run.steps:
        if step in pending:
            yield f"  to do  {step.kind:14}  {step.label}: {reasons.why(step)}"
        else:
            yield f"  done   {step.kind:14}  {step.label}"
    yield from (f"{name} is left out: {reason}" for name, reason in run.plan.left_out.items())
    if run.undecided():
        yield "Not known yet:"
        yield from (f"  {name}: {why}" for name, why in run.undecided().items())
    yield from filter(None, [run.outdated.warning, run.cpu_estimate(run.pending, gpus).text()])
    downloads = list(_downloads(run))
    yield "To download:" if downloads else "Nothing to download."
    yield from (f"  {text}" for text, _ in downloads)
    yield (
        f"Disk needed: about {size(run.disk_needed())} in {run.store.root} ({size(free_space(run.store.root))} free), "
        f"and {size(sum(count for _, count in downloads))} of downloads."
    )
