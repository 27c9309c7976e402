"""Tables 1 to 5 and 12: transliteration."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from orchestrator.collecting import distinct
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, best_of, leaders
from orchestrator.report.tables import Figure, Table, figure, published_only
from orchestrator.specs.recipe import load_recipe
from orchestrator.systems.definitions.resolving import system_specs
from orchestrator.text.direction import Direction
from orchestrator.thesis import published
from orchestrator.thesis.tables import ThesisTable, examples

_SHAPE = ("layers", "d_model", "d_ff", "heads")


class NameLanguage:
    """What the run and the thesis have for the names of one language."""

    def __init__(self, run: MeasuredRun, code: str) -> None:
        self.code, self.published = code, published.names().get(code, {})
        self.label = f"{self.published['language']} ({code})" if self.published else code
        self.systems = run.doing("text", Direction(code, "en"))
        # The run's name for each system, and an empty one for those that it lacks.
        self.named = defaultdict(str, {run.systems[name].base: name for name in self.systems})
        specs = {name: run.model(name).spec or {} for name in self.systems}  # a multilingual model's rows have its spec
        self.transformers = {name: spec for name, spec in specs.items() if spec.get("type") == "transformer"}
        self.tested = [score for name in self.transformers if (score := run.get(name, "ned"))]
        best = best_of(run.get(name, "ned", "dev") for name in self.transformers)
        self.chosen_on_dev = run.get(best.system, "ned") if best else None


def name_languages(run: MeasuredRun) -> list[NameLanguage]:
    measured = (system.language for system in run.systems.values() if system.language)
    return [NameLanguage(run, code) for code in distinct([*published.names(), *measured])]


def _short(model: str) -> str:
    name = model.removeprefix("transformer-")
    return name.upper() if len(name) == 1 else name


def _sizes(run: MeasuredRun, languages: list[NameLanguage]) -> Table:
    table = ThesisTable(run, 1, "name pairs", ["Language", "Pairs", "Training", "Validation", "Test"])
    for language in languages:
        system, sizes = next(iter(language.systems), ""), run.record.names.get(language.code)
        pairs = language.published.get("pairs")
        printed = [pairs, pairs - 2 * (pairs // 10), pairs // 10, pairs // 10] if pairs else [None] * 4
        counts = [sum(sizes.values()), *map(sizes.get, ("train", "dev", "test"))] if sizes else [None] * 4
        both = zip(counts, printed, strict=True)
        table.add(language.label, *(table.compare(Figure(ours, digits=0), system, theirs) for ours, theirs in both))
    return table.finish()


def _batches(run: MeasuredRun, languages: list[NameLanguage]) -> Table:
    table = ThesisTable(run, 2, "the Transformers' batch sizes", ["Language", "Batch size"])
    for language in languages:
        system = next(iter(language.transformers), "")
        batch = Figure(language.transformers.get(system, {}).get("batch_size"), digits=0)
        table.add(language.label, table.compare(batch, system, language.published.get("batch")))
    return table.finish()


def _lstm(run: MeasuredRun, languages: list[NameLanguage]) -> Table:
    table = ThesisTable(run, 3, "the LSTM's edit distances", ["Language", "ED", "NED"])
    for language in languages:
        ed = table.score(language.named["lstm"], "ed", "test", language.published.get("lstm_ed"))
        ned = table.score(language.named["lstm"], "ned", "test", language.published.get("lstm"))
        table.add(language.label, ed, ned)
    return table.finish()


@cache
def _thesis_transformers() -> dict[str, dict[str, Any]]:
    specs = system_specs(load_recipe("translit", "thesis"))
    return {name: spec.model_dump() for name, spec in specs.items() if spec.type == "transformer"}


def _transformer_grid(run: MeasuredRun, languages: list[NameLanguage]) -> Table:
    header = ["Model", "N", "d_model", "d_ff", "h", *(each.code for each in languages)]
    table = ThesisTable(run, 4, "the Transformers' NED", header)
    own = {run.systems[name].base: spec for each in languages for name, spec in each.transformers.items()}
    bold = [score for each in languages for score in leaders(each.tested)]
    for model, shape in (_thesis_transformers() | own).items():
        cells = [table.score(each.named[model], "ned", "test", each.published.get(model), bold) for each in languages]
        table.add(_short(model), *(str(shape[key]) for key in _SHAPE), *cells)
    return table.finish(
        "N, d_model, d_ff and h are this run's where it has the model; the published ones are in docs/thesis.md."
    )


def _with_model(best: Measurement | None, language: NameLanguage, bold: Iterable[Measurement] = ()) -> Figure:
    """With the model's name, if there was a choice."""
    return figure(best, bold, _short(best.record.base) if best and len(language.transformers) > 1 else "")


def _comparison(run: MeasuredRun, languages: list[NameLanguage]) -> Table:
    header = ["Language", "TFAL", "LSTM", "Transformer, best on test", "Transformer, chosen on dev", "Romanizer"]
    table = ThesisTable(run, 5, "NED of TFAL, the LSTM and the Transformers", header)
    for language in languages:
        lstm, romanizer = (run.get(language.named[name], "ned") for name in ("lstm", "romanizer"))
        best, bold = best_of(language.tested), leaders([lstm, language.chosen_on_dev, romanizer])
        # The best of six is comparable only if all six are the thesis' own, and there are no more.
        reasons = [reason for name in language.transformers for reason in run.systems[name].differences]
        if not reasons and {each.record.base for each in language.tested} != set(_thesis_transformers()):
            reasons = ["the best of fewer than the six Transformers"]
        printed = min(language.published[model] for model in _thesis_transformers()) if language.published else None
        system = best.system if best else next(iter(language.transformers), "")
        table.add(
            language.label,
            published_only(language.published.get("tfal")),
            table.score(language.named["lstm"], "ned", "test", language.published.get("lstm"), bold),
            table.compare(_with_model(best, language), system, printed, *reasons),
            _with_model(language.chosen_on_dev, language, bold),
            figure(romanizer, bold),
        )
    return table.finish(
        "TFAL is the system of Irvine et al. (2010). The thesis picked each language's Transformer by its test "
        "score, which flatters it, so that column takes no part in the bolding."
    )


def tables(run: MeasuredRun) -> list[Table]:
    languages = name_languages(run)
    shown = next((each for each in languages if any(run.get(name, "ned") for name in each.systems)), languages[0])
    outputs = [run.line_errors(name, "test") for name in shown.systems]
    numbered = [table(run, languages) for table in (_sizes, _batches, _lstm, _transformer_grid, _comparison)]
    return [*numbered, examples(12, f"example transliterations from {shown.label}", outputs)]
