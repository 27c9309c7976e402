"""Tables 1 to 5 and 12: transliteration."""

from functools import cache
from typing import Any

from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, best_of, leaders
from orchestrator.report.tables import Cell, Figure, Table, figure
from orchestrator.specs.recipe import load_recipe
from orchestrator.systems.definitions.resolving import system_specs
from orchestrator.text.direction import Direction
from orchestrator.thesis import published
from orchestrator.thesis.tables import ThesisTable, differences, examples, published_only

_SHAPE = ("layers", "d_model", "d_ff", "heads")


def languages(run: MeasuredRun) -> list[str]:
    measured = (system.language for system in run.systems.values() if system.language)
    return list(dict.fromkeys([*published.names(), *measured]))


def named(run: MeasuredRun, language: str, base: str) -> str:
    """The run's name for a language's system, or an empty one if it has no such system."""
    return next((name for name in _systems(run, language) if run.systems[name].base == base), "")


def _published(language: str, column: str) -> Any:
    return published.names().get(language, {}).get(column)


def _label(language: str) -> str:
    return f"{_published(language, 'language')} ({language})" if language in published.names() else language


def _short(model: str) -> str:
    name = model.removeprefix("transformer-")
    return name.upper() if len(name) == 1 else name


def _systems(run: MeasuredRun, language: str) -> list[str]:
    return run.doing("text", Direction(language, "en"))


def _spec(run: MeasuredRun, system: str) -> dict[str, Any]:
    """A multilingual model's rows have its spec."""
    return (run.model(system).spec if system else None) or {}


def _transformers(run: MeasuredRun, language: str) -> list[str]:
    return [name for name in _systems(run, language) if _spec(run, name).get("type") == "transformer"]


def chosen_on_dev(run: MeasuredRun, language: str) -> Measurement | None:
    best = best_of(run.get(name, "ned", "dev") for name in _transformers(run, language))
    return run.get(best.row.system, "ned") if best else None


def _sizes(run: MeasuredRun) -> Table:
    table = ThesisTable(run, 1, "name pairs", ["Language", "Pairs", "Training", "Validation", "Test"])
    for language in languages(run):
        system = next(iter(_systems(run, language)), "")
        sizes = run.record.names.get(language)
        pairs = _published(language, "pairs")
        printed = [pairs, pairs - 2 * (pairs // 10), pairs // 10, pairs // 10] if pairs else [None] * 4
        counts = [sum(sizes.values()), *map(sizes.get, ("train", "dev", "test"))] if sizes else [None] * 4
        cells = [
            table.compare(Figure(count, digits=0), system, other) for count, other in zip(counts, printed, strict=True)
        ]
        table.rows.append([_label(language), *cells])
    return table.finish()


def _batches(run: MeasuredRun) -> Table:
    table = ThesisTable(run, 2, "the Transformers' batch sizes", ["Language", "Batch size"])
    for language in languages(run):
        system = next(iter(_transformers(run, language)), "")
        batch = Figure(_spec(run, system).get("batch_size"), digits=0)
        table.rows.append([_label(language), table.compare(batch, system, _published(language, "batch"))])
    return table.finish()


def _lstm(run: MeasuredRun) -> Table:
    table = ThesisTable(run, 3, "the LSTM's edit distances", ["Language", "ED", "NED"])
    for language in languages(run):
        scores = (("ed", "lstm_ed"), ("ned", "lstm"))
        cells = [
            table.score(named(run, language, "lstm"), metric, "test", _published(language, column))
            for metric, column in scores
        ]
        table.rows.append([_label(language), *cells])
    return table.finish()


@cache
def _thesis_transformers() -> dict[str, dict[str, Any]]:
    specs = system_specs(load_recipe("translit", "thesis"))
    return {name: spec.model_dump() for name, spec in specs.items() if spec.type == "transformer"}


def _transformer_grid(run: MeasuredRun) -> Table:
    codes = languages(run)
    table = ThesisTable(run, 4, "the Transformers' NED", ["Model", "N", "d_model", "d_ff", "h", *codes])
    shapes = _thesis_transformers() | {
        run.systems[name].base: _spec(run, name) for code in codes for name in _transformers(run, code)
    }
    bold = set().union(*(leaders(run.get(name, "ned") for name in _transformers(run, code)) for code in codes))
    for model, shape in shapes.items():
        cells = [table.score(named(run, code, model), "ned", "test", _published(code, model), bold) for code in codes]
        table.rows.append([_short(model), *(str(shape[key]) for key in _SHAPE), *cells])
    return table.finish(
        "N, d_model, d_ff and h are this run's where it has the model; the published ones are in docs/thesis.md."
    )


def _with_model(run: MeasuredRun, best: Measurement | None, bold: set[Measurement], rivals: int) -> Figure:
    """With the model's name, if there was a choice."""
    return figure(best, bold, _short(run.systems[best.system].base) if best and rivals > 1 else "")


def _comparison(run: MeasuredRun) -> Table:
    header = ["Language", "TFAL", "LSTM", "Transformer, best on test", "Transformer, chosen on dev", "Romanizer"]
    table, thesis_models = (
        ThesisTable(run, 5, "NED of TFAL, the LSTM and the Transformers", header),
        _thesis_transformers(),
    )
    for language in languages(run):
        names = _transformers(run, language)
        tested, chosen = best_of(run.get(name, "ned") for name in names), chosen_on_dev(run, language)
        lstm, romanizer = (run.get(named(run, language, name), "ned") for name in ("lstm", "romanizer"))
        bold = leaders([lstm, chosen, romanizer])
        # The best of six is comparable only if all six are the thesis' own, and there are no more.
        scored = {run.systems[name].base for name in names if run.get(name, "ned")}
        reasons = [reason for name in names for reason in differences(run, name)]
        if not reasons and scored != set(thesis_models):
            reasons = ["the best of fewer than the six Transformers"]
        printed = min(_published(language, model) for model in thesis_models) if language in published.names() else None
        system = tested.row.system if tested else next(iter(names), "")

        cells: list[Cell] = [
            published_only(_published(language, "tfal")),
            table.score(named(run, language, "lstm"), "ned", "test", _published(language, "lstm"), bold),
            table.compare(_with_model(run, tested, set(), len(names)), system, printed, *reasons),
            _with_model(run, chosen, bold, len(names)),
            figure(romanizer, bold),
        ]
        table.rows.append([_label(language), *cells])
    return table.finish(
        "TFAL is the system of Irvine et al. (2010). The thesis picked each language's Transformer by its test "
        "score, which flatters it, so that column takes no part in the bolding."
    )


def tables(run: MeasuredRun) -> list[Table]:
    shown = next((code for code in languages(run) if any(run.get(name, "ned") for name in _systems(run, code))), "ru")
    outputs = [run.line_errors(name, "test") for name in _systems(run, shown)]
    typical = examples(run, 12, f"example transliterations from {_label(shown)}", outputs)
    return [_sizes(run), _batches(run), _lstm(run), _transformer_grid(run), _comparison(run), typical]
