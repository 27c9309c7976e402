"""Whole runs in this process, for the cache's tests. Planners, steps and results are real; the toolkits are not.

A stand-in model is a checksum of its config and data, and its output depends on that checksum and on the search.
So whatever would change a real model's scores changes these too.
"""

import hashlib
import json
import os
import random
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import stand_in_hub
import yaml

from orchestrator.engine import worker
from orchestrator.errors import OrchestratorError
from orchestrator.files import checksum, locked, write_json
from orchestrator.toolkits import runtime
from orchestrator.toolkits.launch import Launched


def _hashed(*parts):
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def _garbled(tokens, *causes):
    draw = random.Random(_hashed(tokens, *causes))
    return [token for token in tokens if draw.random() < 0.7 and not token.startswith("<lang:")] or tokens[-1:]


class _Translator:
    def __init__(self, folder, device="cpu", **_):
        self.device, self._model = device, checksum(Path(folder, "model.bin"))

    def translate_batch(self, inputs, num_hypotheses=1, **options):
        search = [options.get(name) for name in ("beam_size", "length_penalty", "no_repeat_ngram_size")]
        ranks = range(num_hypotheses)
        return [
            SimpleNamespace(
                hypotheses=[_garbled(tokens, self._model, search, rank) for rank in ranks],
                scores=[-1.0 - rank for rank in ranks],
            )
            for tokens in inputs
        ]


class _Whisper:
    def __init__(self, folder, *arguments, **_):
        self._model = Path(folder, "model.bin").read_text()

    def text(self, samples):
        return " ".join(_garbled(list("abcdefgh"), self._model, len(samples)))


class StandInToolkits:
    """`steps` lists the kind of each step that ran, and `trained` and `resumed` the labels of trainings."""

    def __init__(self, monkeypatch):
        self.steps, self.trained, self.resumed = [], [], []
        self.luck = 0  # change it to get another model from the same training, as on a GPU
        self.interrupts = False  # trainings stop after their first checkpoint
        monkeypatch.setattr("ctranslate2.Translator", _Translator)
        monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 0)
        monkeypatch.setattr("orchestrator.toolkits.hub.whisper.Whisper", _Whisper)
        monkeypatch.setattr(runtime, "ensure", lambda: None)
        monkeypatch.setenv(runtime.DRIVERS_BUILD, "cpu")
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
        monkeypatch.setattr(os, "fsync", lambda descriptor: None)
        monkeypatch.setattr(worker, "start", self._work_here)
        monkeypatch.setattr(worker, "stop", lambda process: None)
        monkeypatch.setattr(Launched, "__init__", self._launch)
        monkeypatch.setattr(Launched, "wait", lambda launched: self._wait())
        monkeypatch.setattr(Launched, "ask", lambda launched, request: self._ask(request))
        monkeypatch.setattr(Launched, "close", lambda launched: None, raising=False)

    def _work_here(self, folder, threads, gpus):
        self.steps.append(folder.described().kind)
        status = 0
        with chdir(Path.cwd()), mock.patch.dict(os.environ, OMP_NUM_THREADS="1"), locked(folder.lock) as lock:
            try:
                worker._work(folder, lock)
            except OrchestratorError as error:
                folder.record_failure(str(error))
                status = 1
        return SimpleNamespace(poll=lambda: status, returncode=status)

    def _launch(self, launcher, arguments, job=None, *more, **options):
        self._launcher, self._arguments, self._job = launcher, arguments, job
        self._search = self._config() if arguments[0] == "decode" and launcher == "espnet" else None

    def _config(self):
        return yaml.safe_load(Path(next(word for word in self._arguments if word.endswith(".yaml"))).read_text())

    def _wait(self):
        if self._launcher == "converter":
            stand_in_hub.convert(*map(Path, self._arguments[:2]))
            return
        if self._launcher == "transformers":
            stand_in_hub.fine_tune(self._arguments[0])
            return
        weights = Path("model.pt" if self._launcher == "opennmt" else "model.pth")
        if not (weights.exists() and Path("training.json").exists()):
            self._train(weights)
        if "--convert" in self._arguments and not Path("ctranslate2").exists():
            Path("ctranslate2").mkdir()
            Path("ctranslate2/model.bin").write_text(weights.read_text() * 4000)  # too large for a spare copy
            for name in ("source_vocabulary.json", "target_vocabulary.json"):
                write_json(Path("ctranslate2", name), list("abc"))

    def _train(self, weights):
        checkpoint = Path("checkpoints/model_step_1.pt")
        (self.resumed if checkpoint.exists() else self.trained).append(self._job.label)
        if not checkpoint.exists():
            data = [
                path.read_text()
                for path in sorted(Path("data").glob("*"))
                if path.stem in ("train", "dev", "vocab") and path.is_file()
            ]
            checkpoint.parent.mkdir()
            checkpoint.write_text(_hashed(self._config(), self._arguments, data, self.luck))
            write_json(Path("progress.json"), {"done": 1, "total": 2, "saved": 1})
        if self.interrupts:
            raise OrchestratorError("Interrupted.")
        checkpoint.rename(weights)
        checkpoint.parent.rmdir()
        if self._launcher == "espnet":
            lists = {
                key: Path(name).read_text().split()
                for key, name in self._config().items()
                if key.endswith("token_list")
            }
            Path("config.yaml").write_text(yaml.dump(self._config() | lists))
            Path("stats/train").mkdir(parents=True, exist_ok=True)
            Path("stats/train/feats_stats.npz").write_text("statistics")
        facts = {"device": "stand-in", "versions": {}, "precision": "fp32", "training_seconds": 1.0, "chosen": [2]}
        write_json(Path("training.json"), facts | {"curve": [{"step": 2, "accuracy": 50.0, "loss": 1.0}]})

    def _ask(self, request):
        models = [path.read_text() for path in sorted(Path().glob("*/model.pt*"))]
        if self._launcher == "espnet":
            return [" ".join(_garbled(list("abcde"), models, self._search, Path(path).name)) for path in request]
        search = {name: value for name, value in request.items() if name != "lines"}
        return [
            [[" ".join(_garbled(line.split(), models, search, rank)), -1.0 - rank] for rank in range(search["n_best"])]
            for line in request["lines"]
        ]
