"""What a run would do, fetch and take up."""

from collections.abc import Iterator

from orchestrator.corpora.download import find_file
from orchestrator.experiments.runner import Run
from orchestrator.files import free_space
from orchestrator.messages import size
from orchestrator.toolkits import hub, runtime


def _downloads(run: Run) -> Iterator[tuple[str, float]]:
    for name in run.needs("corpus"):
        for file in run.catalog.registry[name].files:
            if not find_file(name, file, run.catalog.data_dir):
                how_big = size(file.size) if file.size else "size not known"
                yield f"{file.urls[0]} ({how_big}) to {run.catalog.data_dir / name}", file.size or 0
    unconverted = [model for model in run.needs("whisper") if not hub.converted_folder(model).exists()]
    if (run.needs("runtime") or unconverted) and not runtime.is_ready():
        yield (
            f"the toolkits ({size(runtime.expected_bytes())}) to {runtime.folder()}",
            runtime.expected_bytes(),
        )
    for model in unconverted:
        yield f"the hub model {model}", 0
    for voice in run.needs("voice"):
        yield f"the voice {voice}, unless it is cached", 0


def describe(run: Run) -> Iterator[str]:
    yield f"{run.name} ({run.recipe.profile} profile): {len(run.pending)} of {len(run.steps)} steps to do"
    pending = set(run.pending)
    for step in run.steps:
        yield f"  {'to do' if step in pending else 'done':5}  {step.kind:14}  {step.label}"
    downloads = list(_downloads(run))
    yield "To download:" if downloads else "Nothing to download."
    yield from (f"  {text}" for text, _ in downloads)
    yield (
        f"Disk needed: about {size(run.disk_needed())} in {run.store.root} ({size(free_space(run.store.root))} free), "
        f"and {size(sum(count for _, count in downloads))} of downloads."
    )
