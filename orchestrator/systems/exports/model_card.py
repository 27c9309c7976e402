"""The README of an exported model."""

from collections.abc import Iterator

from orchestrator import __version__
from orchestrator.messages import duration
from orchestrator.scoring.records import RunRecord, SystemRecord, TrainingRecord
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.systems.exports.model_folder import Manifest
from orchestrator.systems.table import kind_of, stored_spec
from orchestrator.text.languages import language_name
from orchestrator.text.markdown import markdown_text


def _what_it_does(manifest: Manifest) -> str:
    routes = (" into ".join(map(language_name, dict.fromkeys(route.direction))) for route in manifest.known_routes())
    return f"It {manifest.purpose.verb} {', '.join(routes)}."


def _command(manifest: Manifest) -> str:
    (source, target, _), has_several = manifest.routes[0], len(manifest.routes) > 1
    if manifest.purpose.takes == "speech":
        return "speech talk.wav --asr FOLDER" + (f" --target {target}" if target != source else "")
    if manifest.purpose.takes == "names":
        return "transliterate --model FOLDER names.txt" + (" --lang CODE" if has_several else "")
    choice = f" --source {source} --target {target}" if has_several else ""
    return f"translate --model FOLDER{choice} text.{source}"


def _origin(run: RunRecord, entry: SystemRecord, training: TrainingRecord) -> Iterator[str]:
    seed = f", seed {training.seed}" if training.seed else ""
    yield f"It comes from the recipe {run.recipe} ({run.profile} profile){seed}."
    yield f"It was exported by mt-orchestrator {__version__}."
    if training.training_seconds is not None:
        versions = ", ".join(f"{package} {version}" for package, version in training.versions.items())
        yield f"It trained for {duration(training.training_seconds)} on {training.device} ({versions})."
    if entry.started_from:
        yield f"Its parent is {entry.started_from}."
    for model in entry.hub_models:
        yield f"It builds on {model.id}, commit {model.commit}, whose licence is {model.licence or 'not stated'}."


def model_card(run: RunRecord, system: str, training: TrainingRecord, manifest: Manifest) -> Iterator[str]:
    entry = run.systems[system]
    yield f"# {markdown_text(system)}\n"
    yield markdown_text(
        " ".join([f"A {manifest.task} model.", _what_it_does(manifest), *_origin(run, entry, training)])
    )
    yield f"\n    python -m orchestrator {_command(manifest)}\n"
    spec = stored_spec(manifest.spec)
    yield from (f"{markdown_text(note)}\n" for note in [*kind_of(spec).card_notes(spec), *entry.notes])
    yield "## Data\n"
    for source in entry.data:
        yield "- " + markdown_text("; ".join(filter(None, [source.name, source.citation, *source.checksums])))
    yield "\n## Scores\n\nMeasured in the run.\n"
    yield "| System | Set | Metric | Score | Lines | Signature |\n| --- | --- | --- | --: | --: | --- |"
    for row in run.rows:
        if row.seed == training.seed and (row.system == system or run.systems[row.system].parts == [system]):
            cells = [row.system, row.split, row.metric, f"{row.value:.2f}", str(row.n), row.signature]
            yield f"| {' | '.join(map(markdown_text, cells))} |"
    yield "\n## Settings\n"
    yield from (f"    {line}" for line in dump_yaml(manifest.spec).splitlines())
