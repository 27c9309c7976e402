"""Scores a model in training by a real metric, which a command of the caller's computes."""

import math
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

import onmt.bin.translate
from for_all import support
from for_opennmt.search import Searcher
from onmt.utils.earlystopping import Scorer


def parse_command(text: str) -> list[str]:
    command = shlex.split(text)
    if not (command and shutil.which(command[0])):
        raise support.Failure(f"The command that scores the dev set was not found: {text}")
    return command


class DevJudge:
    """Decodes the dev sources greedily, and pipes the token lines to a command that prints one number."""

    def __init__(self, command: list[str], opt: Any, saver: Any) -> None:
        self._command, self._model = command, saver.model
        path = opt.data["valid"]["path_src"]
        self._lines = [line.decode().strip() for line in Path(path).read_bytes().splitlines()]
        device = next(self._model.parameters()).device
        options = [
            *("-model", "in-training", "-src", path, "-gpu", str(device.index if device.type == "cuda" else -1)),
            *("-beam_size", "1", "-random_sampling_topk", "1", "-batch_size", "128", "-batch_type", "sents"),
            *("-max_length", str(opt.tgt_seq_length), "-max_length_ratio", "0"),
        ]
        search_opt = onmt.bin.translate._get_parser().parse_args(options)
        self._searcher = Searcher(search_opt, self._model, saver.vocabs, saver.model_opt)

    def _decoded(self) -> list[str]:
        self._model.eval()
        answers = iter(self._searcher.answer({"lines": [line for line in self._lines if line]}))
        self._model.train()
        return [next(answers)[0][0] if line else "" for line in self._lines]

    def score(self) -> float:
        """Of the model's weights as they are now. Higher is better."""
        output = "".join(f"{line}\n" for line in self._decoded())
        done = subprocess.run(self._command, input=output.encode(), capture_output=True)
        printed, errors = (stream.decode(errors="replace").strip() for stream in (done.stdout, done.stderr))
        if done.returncode:
            reason = errors.rpartition("\n")[2] or f"exit status {done.returncode}"
            raise support.Failure(f"Scoring the dev set failed: {reason}")
        try:
            score = float(printed)
        except ValueError:
            score = math.nan
        if not math.isfinite(score):
            raise support.Failure(f"Scoring the dev set gave {printed[:100]!r}, where one number was expected.")
        return score


class JudgedScorer(Scorer):
    """The criterion of early stopping, for dev statistics that carry the judge's `score`."""

    def __init__(self) -> None:
        super().__init__(-math.inf, "score")

    def is_improving(self, stats: Any) -> bool:
        return bool(stats.score > self.best_score)

    def is_decreasing(self, stats: Any) -> bool:
        return bool(stats.score < self.best_score)

    def _caller(self, stats: Any) -> float:
        return float(stats.score)
