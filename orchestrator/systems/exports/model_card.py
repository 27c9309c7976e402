"""What the results say about an exported model: its best seed, and its README."""

from collections.abc import Iterator

from orchestrator import __version__
from orchestrator.collecting import grouped
from orchestrator.errors import OrchestratorError
from orchestrator.messages import duration
from orchestrator.scoring.records import RowRecord, RunRecord, SystemRecord, TrainingRecord
from orchestrator.scoring.results import overlap_mark
from orchestrator.scoring.table import METRICS
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.systems.exports.model_folder import CASCADE_PARTS, Index, Manifest
from orchestrator.systems.table import kind_of, stored_spec
from orchestrator.text.languages import language_name
from orchestrator.text.markdown import markdown_text

_EXPORTED_BY = f"It was exported by mt-orchestrator {__version__}."


def _dev_rows(run: RunRecord, system: str) -> list[RowRecord]:
    """Its own, or else those of the cascades that it is part of, since `--only` may have scored nothing else."""
    dev = [row for row in run.rows if row.split == "dev"]
    cascades = {name for name, each in run.systems.items() if each.recognizer and system in each.parts}
    return [row for row in dev if row.system == system] or [row for row in dev if row.system in cascades]


def best_seed(run: RunRecord, system: str) -> TrainingRecord:
    """The training with the best dev score."""
    rows = _dev_rows(run, system)
    metric = run.choose_by if any(row.metric == run.choose_by for row in rows) else rows[0].metric if rows else None
    scored = grouped((row.seed, METRICS[row.metric].loss(row.value)) for row in rows if row.metric == metric)
    losses = {seed: min(each) for seed, each in scored.items()}
    entry = run.systems[system]
    trainings = [training for training in entry.runs if training.seed in losses or entry.complete]
    if not trainings:
        raise OrchestratorError(f"{system} is not trained and scored yet. Finish it: {run.command}")
    return min(trainings, key=lambda training: losses.get(training.seed, 0))


def directions_of(run: RunRecord, system: str) -> list[str]:
    """The systems that show a joint model in one direction each."""
    return [name for name, each in run.systems.items() if each.kind == "language" and each.parts == [system]]


def _head(system: str, about: str, command: str) -> str:
    return f"# {markdown_text(system)}\n\n{markdown_text(about)}\n\n    python -m orchestrator {command}\n"


def _recipe(run: RunRecord) -> str:
    return f"the recipe {run.recipe} ({run.profile} profile)"


def _scores(rows: list[RowRecord]) -> Iterator[str]:
    if not rows:
        return
    yield "\n## Scores\n\nMeasured in the run.\n"
    yield "| System | Set | Metric | Score | Lines | Signature |\n| --- | --- | --- | --: | --: | --- |"
    for row in rows:
        score = f"{row.value:.2f} ({mark})" if (mark := overlap_mark([row])) else f"{row.value:.2f}"
        cells = [row.system, row.split, row.metric, score, str(row.n), row.signature]
        yield f"| {' | '.join(map(markdown_text, cells))} |"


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
    yield f"It comes from {_recipe(run)}{seed}. {_EXPORTED_BY}"
    if training.training_seconds is not None:
        versions = ", ".join(f"{package} {version}" for package, version in training.versions.items())
        yield f"It trained for {duration(training.training_seconds)} on {training.device} ({versions})."
    if entry.started_from:
        yield f"Its parent is {entry.started_from}."
    for model in entry.hub_models:
        yield f"It builds on {model.id}, commit {model.commit}, whose licence is {model.licence or 'not stated'}."


def model_card(run: RunRecord, system: str, training: TrainingRecord, manifest: Manifest) -> Iterator[str]:
    entry = run.systems[system]
    routes = (" into ".join(map(language_name, dict.fromkeys(route.direction))) for route in manifest.known_routes())
    about = f"A {manifest.task} model. It {manifest.purpose.verb} {', '.join(routes)}."
    yield _head(system, " ".join([about, *_origin(run, entry, training)]), _command(manifest))
    spec = stored_spec(manifest.spec)
    yield from (f"{markdown_text(note)}\n" for note in [*kind_of(spec).card_notes(spec), *entry.notes])
    yield "## Data\n"
    for source in entry.data:
        yield "- " + markdown_text("; ".join(filter(None, [source.name, source.citation, *source.checksums])))
    shown = [system, *directions_of(run, system)]
    yield from _scores([row for row in run.rows if row.seed == training.seed and row.system in shown])
    yield "\n## Settings\n"
    yield from (f"    {line}" for line in dump_yaml(manifest.spec).splitlines())


def cascade_card(run: RunRecord, system: str) -> Iterator[str]:
    entry = run.systems[system]
    spoken, written = map(language_name, entry.direction)
    about = f"A cascade that translates spoken {spoken} into {written}, from {_recipe(run)}. {_EXPORTED_BY}"
    yield _head(system, about, "speech talk.wav --asr FOLDER")
    yield f"The subfolders {' and '.join(CASCADE_PARTS)} are whole models, each with a card of its own."
    seeds = {best_seed(run, part).seed for part in entry.parts}
    if len(seeds) == 1:
        yield from _scores([row for row in run.rows if row.system == system and row.seed in seeds])
    else:
        yield "Each is the best seed of its system, and the run has not scored these two together."


def index_card(run: RunRecord, system: str, index: Index) -> Iterator[str]:
    """Of a folder that holds a model for each direction."""
    source, target, _ = index.directions[0]
    command = f"translate --model FOLDER --source {source} --target {target} text.{source}"
    yield _head(system, f"Translation models from {_recipe(run)}. {_EXPORTED_BY}", command)
    yield "Each subfolder is a whole model, with a card of its own.\n"
    for source, target, subfolder in index.directions:
        yield "- " + markdown_text(f"{language_name(source)} into {language_name(target)}: {subfolder}")
    seeds = {part: best_seed(run, part).seed for part in run.systems[system].parts}
    yield from _scores([row for row in run.rows if row.system in seeds and row.seed == seeds[row.system]])
