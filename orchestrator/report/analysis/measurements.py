"""A run's scores with their uncertainty, resampled from each line's statistics."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from orchestrator.collecting import distinct, grouped
from orchestrator.errors import OrchestratorError
from orchestrator.scoring import bootstrap
from orchestrator.scoring.line_statistics import read_statistics
from orchestrator.scoring.records import SystemRecord
from orchestrator.scoring.results import Results, Row, overlap_mark
from orchestrator.scoring.table import METRICS
from orchestrator.specs.routes import Purpose, Route
from orchestrator.text.direction import Direction
from orchestrator.text.lines import raw_lines

LANGUAGE_MODEL = "character-lm"


@lru_cache(maxsize=16)
def lines_of(path: Path) -> list[str]:
    lines = list(raw_lines(path))
    return [line.rstrip("\r") for line in lines] if lines and lines[0].endswith("\r") else lines


def _statistics(row: Row) -> Any:
    hypotheses, *references = map(lines_of, (row.hypotheses, row.references, *row.further_references))
    with suppress(ValueError, IndexError):
        if all(len(lines) == row.n for lines in (hypotheses, *references)):
            found = read_statistics(row, hypotheses, references)
            if len(found) == row.n and abs(METRICS[row.metric].value(found.sum(axis=0).tolist()) - row.value) < 0.01:
                return found
    raise OrchestratorError(
        f"{row.hypotheses.parent} no longer gives the {row.metric} that results.json holds. Copy the whole results "
        "folder again, or repeat the run's command, which restores its files."
    )


@lru_cache(maxsize=8)
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _test_set(row: Row) -> str:
    # Two languages can have the same references, so the sources count too.
    files = [_digest(path) for path in (row.references, *row.further_references, row.sources) if path]
    return "|".join([row.metric, *re.findall(r"\b(?:tok|commit):[^|]*", row.signature), *files])


@dataclass(eq=False)
class Measurement:
    """One system's score on one set, over its seeds."""

    run: "MeasuredRun"
    system: str
    row: Row  # the first seed's
    resampled: bootstrap.Resampled
    statistics: list[Any]  # for each seed, with a row for each line
    seeds: list[int | None]
    test_set: str  # equal for scores that can be paired
    bleu: float | None  # of the same output, if this is a chrF
    overlap: str  # with the training data, in words

    def __post_init__(self) -> None:
        self.record, self.metric = self.run.record.systems[self.row.system], METRICS[self.row.metric]
        self.value, self.loss = self.resampled.value, self.metric.loss(self.resampled.value)
        self.stands_for = self.run.stands_for(self.row.system)  # equal for one model under several names

    def scored_by(self, metric: str) -> "Measurement | None":
        """The same output in another metric."""
        return self.run.get(self.system, metric, self.row.split)

    def value_on(self, lines: Any) -> float:
        """The score on some lines alone, given as a mask or as indices."""
        return fmean(self.metric.value(seed[lines].sum(axis=0).tolist()) for seed in self.statistics)

    @cached_property
    def segment_errors(self) -> list[float]:
        """For each line of the first seed's output, in percent: its NED, WER or CER, or 100 less its chrF."""
        counts = self.statistics[0]
        if self.metric.lower_is_better:
            return list((100 * counts[:, 0] / np.maximum(1, counts[:, 1])).tolist())
        return [100 - self.metric.value(row) for row in counts.tolist()]


def best_of(measurements: Iterable[Measurement | None]) -> Measurement | None:
    return min(filter(None, measurements), key=lambda each: each.loss, default=None)


def p_value(one: Measurement, other: Measurement) -> float | None:
    """None for scores that were not measured on the same lines."""
    return bootstrap.difference(one.resampled, other.resampled).p if one.test_set == other.test_set else None


def leaders(measurements: Iterable[Measurement | None]) -> set[Measurement]:
    """The best of several, and those that are not significantly worse."""
    rivals = list(filter(None, measurements))
    best = best_of(rivals)
    if best is None or len(rivals) < 2:
        return set()
    return {each for each in rivals if (p_value(each, best) or 0) >= bootstrap.SIGNIFICANCE}


class MeasuredRun:
    """A run's records and its scores. A sweep's combinations are measured only when they are asked for."""

    def __init__(self, results: Results) -> None:
        self.results, self.record, self.name = results, results.record, results.name
        self.systems = {name: system for name, system in self.record.systems.items() if not system.candidate_of}
        self.choices = {name: system.choice for name, system in self.systems.items() if system.choice}
        self.unfinished = [name for name, system in self.systems.items() if not system.complete]
        rows = (row for row in results.rows if row.metric in METRICS and not row.mean_of)  # ByLanguage takes means
        self._rows = grouped(((row.system, row.split, row.metric), row) for row in rows)
        self.scores = {key: self._measure(seeds) for key, seeds in self._rows.items() if key[0] in self.systems}

    def _measure(self, rows: list[Row]) -> Measurement:
        first, metric, statistics = rows[0], METRICS[rows[0].metric], list(map(_statistics, rows))
        resampled, seeds = bootstrap.resample(metric.value, statistics), [row.seed for row in rows]
        beside = self._rows.get((first.system, first.split, "bleu")) if metric.rewards_padding else None
        bleu, overlap = fmean(row.value for row in beside) if beside else None, overlap_mark(rows)
        return Measurement(self, first.system, first, resampled, statistics, seeds, _test_set(first), bleu, overlap)

    def get(self, system: str, metric: str, split: str = "test") -> Measurement | None:
        return self.scores.get((system, split, metric))

    def on_dev(self, system: str, metric: str) -> Measurement | None:
        """Like get, also for a sweep's combinations."""
        rows = self._rows.get((system, "dev", metric))
        return self.get(system, metric, "dev") or (self._measure(rows) if rows else None)

    def purpose(self, system: str) -> Purpose:
        record = self.systems[system]
        return Route(*record.direction, takes="names" if self.record.task == "translit" else record.takes).purpose

    def line_errors(self, system: str, split: str) -> Measurement | None:
        """The score whose values for single lines rank a system's output."""
        metrics = ("ned",) if self.record.task == "translit" else ("chrf", "wer")
        return next(filter(None, (self.get(system, metric, split) for metric in metrics)), None)

    def heard(self, system: str, split: str) -> Measurement | None:
        """For a cascade, its recognizer's WER on the same speech."""
        recognizer = self.model(system).recognizer
        return self.wer(recognizer, split) if recognizer else None

    def wer(self, recognizer: str, split: str) -> Measurement | None:
        """On the speech that the cascades' set of this name holds."""
        return self.get(recognizer, "wer", f"cascade-{split}") or self.get(recognizer, "wer", split)

    def stands_for(self, name: str) -> str:
        """The system behind a choice, or behind one language of a multilingual model. Otherwise the name itself."""
        system = self.record.systems[name]
        behind = system.parts[0] if system.kind == "language" and system.parts else None
        behind = system.choice.chosen if system.choice else behind
        return self.stands_for(behind) if behind in self.record.systems and behind != name else name

    def own_models(self) -> list[str]:
        """The systems that do not merely stand for another of them."""
        behind = {name: self.stands_for(name) for name in self.systems}
        return [name for name, model in behind.items() if model == name or model not in self.systems]

    def model(self, name: str) -> SystemRecord:
        """The record that holds the system's settings and trainings."""
        return self.record.systems[self.stands_for(name)]

    def doing(self, takes: str, direction: Direction) -> list[str]:
        """The systems that turn text, or speech, of one language into text of the other."""
        found = (name for name, each in self.systems.items() if (each.takes, each.direction) == (takes, direction))
        return [name for name in found if self.systems[name].kind != LANGUAGE_MODEL]

    def splits(self, systems: Iterable[str], *always: str) -> list[str]:
        wanted = set(systems)
        return distinct([*always, *(split for system, split, _ in self.scores if system in wanted)])

    def first_test(self, systems: Iterable[str]) -> str:
        """The first of their test sets, or dev if they have none."""
        return next((split for split in self.splits(systems) if split != "dev"), "dev")

    def title(self, name: str) -> str:
        """The system's name. One that takes speech is marked with the pretrained models that it builds on."""
        if name not in self.systems or self.systems[name].takes != "speech":
            return name
        parts = [self.model(each) for each in (name, *self.model(name).parts) if each in self.systems]
        hub_ids = distinct(hub.id for part in parts for hub in part.hub_models)
        return f"{name} ({', '.join(hub_ids)})" if hub_ids else name
