"""A results folder of any shape, written without a recipe. The output is made up, and the scoring is real."""

import math
import random
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

import orchestrator
from orchestrator.files import write_json, write_lines
from orchestrator.scoring.records import RunRecord
from orchestrator.scoring.results import FORMAT, RESULTS_FILE
from orchestrator.scoring.word_counts import write_frequencies

_LETTERS = {"he": "אבגדהוזחטילמנסעפקרשת", "ja": "あいうかきくさしたなのはまらを東京人日本語直骨"}


def sentences(language: str, part: str, count: int) -> list[str]:
    """Invented words, a few of them frequent and most of them rare. Japanese has no spaces."""
    letters, draw = _LETTERS.get(language, "aeioubdklmnprst"), random.Random(language)
    longest, gap = (3, "") if language == "ja" else (7, " ")
    vocabulary = ["".join(draw.choices(letters, k=draw.randint(2, longest))) for _ in range(600)]
    weights, draw = [1 / rank for rank in range(1, 601)], random.Random(part)
    return [gap.join(draw.choices(vocabulary, weights, k=draw.randint(4, 16))) for _ in range(count)]


def training(name: str, error: float, seed: int = 1, steps: int = 1000) -> dict[str, Any]:
    draw = random.Random(f"{name} {seed}")
    curve = [
        {"step": steps * n // 10, "accuracy": 80 * (1 - error) * (1 - math.exp(-n / 3)) + draw.random(), "loss": 3 / n}
        for n in range(1, 11)
    ]
    facts = {"device": "a made-up CPU", "precision": "fp32", "training_seconds": 0.6 * steps, "chosen": [steps]}
    return {"seed": seed, "curve": curve, "trained_with": {"steps": steps}} | facts


class Study:
    def __init__(self, folder: Path, source: str, target: str, task: str = "translation", lines: int = 120) -> None:
        self.folder, self.direction, self.task, self.lines = folder, (source, target), task, lines
        self._errors: dict[str, float] = {}
        self.systems: dict[str, dict[str, Any]] = {}
        self.rows: list[dict[str, Any]] = []

    def add(
        self,
        name: str,
        error: float,
        splits: tuple[str, ...] = ("dev", "test"),
        metrics: tuple[str, ...] = ("bleu", "chrf"),
        seeds: tuple[int, ...] = (1,),
        **record: Any,
    ) -> None:
        """A system that gets about this share of its words wrong. record overrides keys of its SystemRecord."""
        system = {"kind": "transformer", "direction": self.direction, "base": name} | record
        if system["kind"] in ("transformer", "conformer-recognizer"):
            trained = {"spec": {"type": system["kind"], "steps": 4000, "dropout": 0.1}, "parameters": 2_600_000}
            trained |= {"runs": [training(name, error, seed) for seed in seeds]}
            system = trained | {"decoding": {"lines": self.lines, "seconds": 1.5}} | system
        self.systems[name] = system
        for split in splits:
            for seed in seeds:
                self._score(name, error, split, seed, metrics)

    def choose(self, name: str, candidates: dict[str, dict[str, Any]], **record: Any) -> str:
        """A sweep, or a best_of where the candidates have no settings. Gives the one that is best on dev."""
        scores = {system: self.value(system, "bleu", "dev") for system in candidates}
        chosen = max(scores, key=scores.__getitem__)
        listed = [{"system": each, "settings": candidates[each], "dev": scores[each]} for each in candidates]
        choice = {"metric": "bleu", "chosen": chosen, "candidates": listed}
        self.add(name, self._errors[chosen], kind="choice", choice=choice, **record)
        return chosen

    def value(self, system: str, metric: str, split: str = "test") -> float:
        wanted = (system, metric, split)
        return statistics.fmean(
            row["value"] for row in self.rows if (row["system"], row["metric"], row["split"]) == wanted
        )

    def _score(self, name: str, error: float, split: str, seed: int, metrics: tuple[str, ...]) -> None:
        self._errors[name] = error
        source, target = self.systems[name]["direction"]
        references, draw = sentences(target, split, self.lines), random.Random(f"{error} {split} {seed}")
        cut, gap = (list, "") if target == "ja" else (str.split, " ")
        pool = cut(references[0] + gap + references[1])
        output = [
            gap.join(draw.choice(pool) if draw.random() < error else unit for unit in cut(line)) for line in references
        ]
        files = {"hypotheses": output, "references": references, "sources": sentences(source, split, self.lines)}
        paths = {key: f"text/{len(self.rows)}/{key}.txt" for key in [*files, "frequencies"]}
        (self.folder / paths["sources"]).parent.mkdir(parents=True, exist_ok=True)
        for key, lines in files.items():
            write_lines(self.folder / paths[key], lines)
        write_frequencies(self.folder / paths["frequencies"], sentences(target, "train", 200), references)
        for metric in metrics:
            score = orchestrator.score(metric, output, references, lang=target)
            found = {"metric": metric, "value": score.value, "n": score.n, "signature": score.signature}
            self.rows.append({"system": name, "split": split, "seed": seed} | found | paths)

    def write(self, **record: Any) -> Path:
        """record overrides keys of the RunRecord."""
        seeds = defaultdict(list)
        for row in self.rows:
            seeds[row["system"], row["split"], row["metric"]].append(row["value"])
        summary = [
            {"system": system, "split": split, "metric": metric, "seeds": len(each), "mean": statistics.fmean(each)}
            for (system, split, metric), each in seeds.items()
        ]
        run = {"format": FORMAT, "recipe": "study", "profile": "demo", "task": self.task, "direction": self.direction}
        run |= {"command": f"python -m orchestrator run study.yaml --profile demo --name {self.folder.name}"}
        run |= {"notes": ["The output of these systems is made up."], "seeds": [1]}
        run |= {"rows": self.rows, "summary": summary, "systems": self.systems}
        self.folder.mkdir(parents=True, exist_ok=True)
        write_json(self.folder / RESULTS_FILE, RunRecord.model_validate(run | record).stored())
        return self.folder


def whole_study(folder: Path, source: str, target: str, lines: int = 120) -> Study:
    """A baseline, a sweep, back-translation, an ensemble, a hub model, and a last choice on dev."""
    study = Study(folder, source, target, lines=lines)
    study.add("transformer", 0.45)
    grid = {}
    for error, dropout, vocabulary in [(0.44, 0.1, 500), (0.42, 0.1, 2000), (0.34, 0.3, 500), (0.39, 0.3, 2000)]:
        grid[name := f"grid-{dropout}-{vocabulary}"] = {"dropout": dropout, "text.vocabulary": vocabulary}
        study.add(name, error, ("dev",), candidate_of="grid")
    study.choose("grid", grid, parent="transformer")
    study.add("backward", 0.4, direction=(target, source), parent="grid")
    made = {"text": "mono.txt", "translated_by": "backward", "lines": 9800, "dropped": {"looping": 200}}
    study.add("augmented", 0.25, parent="grid", synthetic=[made])
    study.add("together", 0.335, kind="ensemble", parts=["transformer", "grid"])
    study.add("t5", 0.6, kind="pretrained", hub_models=[{"id": "made-up/t5", "commit": "abc123", "licence": "mit"}])
    study.choose("final", {"grid": {}, "augmented": {}, "together": {}})
    return study


def many_systems(folder: Path, count: int, lines: int = 120, metrics: tuple[str, ...] = ("bleu", "chrf")) -> Study:
    """A baseline, and so many variants that are like it."""
    study = Study(folder, "es", "aym", lines=lines)
    for number in range(count):
        parent = {"parent": "variant-0"} if number else {}
        study.add(f"variant-{number}", 0.2 + 0.3 * number / count, ("test",), metrics, **parent)
    return study


def speech_study(folder: Path, source: str, target: str, lines: int = 60) -> Study:
    """Two recognizers and the true transcript, each into one translator."""
    study = Study(folder, source, target, "speech-cascade", lines)
    for name, error in (("asr", 0.3), ("tuned", 0.1)):
        listener = {"kind": "conformer-recognizer", "takes": "speech", "direction": (source, source)}
        study.add(name, error, metrics=("wer", "cer"), **listener)
    study.add("transformer", 0.2)
    for name, error in (("asr", 0.5), ("tuned", 0.3), ("gold", 0.2)):
        chain = {"kind": "cascade", "takes": "speech", "recognizer": name, "translator": "transformer"}
        chain |= {"parts": [name, "transformer"], "decoding": {"lines": lines, "seconds": 1.5}}
        study.add(f"{name}+transformer", error, ("test",), **chain)
    return study
