"""Times a launcher's real updates, or Whisper's decoding, under four conditions. The launchers need the runtime."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

_WARMING_SECONDS, _SECONDS = 1.0, 6.0
Work = Callable[[Callable[..., None]], Any]  # it calls its argument after each update


def _training(name: str) -> Work:
    launcher = __import__(f"run_{name}")
    if name == "espnet":
        launcher.task_for("asr")
    if name == "transformers":
        from transformers import MarianConfig, MarianMTModel, Seq2SeqTrainer  # noqa: F401  (once for all forks)

        sizes = {"layers": 2, "ffn_dim": 1024, "attention_heads": 4}
        sizes = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()}
        config = MarianConfig(vocab_size=1000, d_model=256, pad_token_id=999, decoder_start_token_id=999, **sizes)
        if not (child := os.fork()):  # a process whose threads have run cannot fork
            MarianMTModel(config).save_pretrained("parent")
            os._exit(0)
        os.waitpid(child, 0)

    def work(tick: Callable[..., None]) -> None:
        launcher.torch.set_num_threads(len(os.sched_getaffinity(0)))
        launcher.support.Progress.update = tick
        if name == "transformers":
            sys.argv[1:] = ["train.json"]
            launcher.run()
        elif name == "espnet":
            launcher.train(launcher.parse_options(["asr", "train.yaml"]))
        else:
            launcher.train(launcher.command_line().parse_args(["train", "train.yaml"]))

    return work


def _decoding() -> Work:
    import numpy as np
    from faster_whisper import WhisperModel

    def work(tick: Callable[..., None]) -> None:
        model = WhisperModel("model", device="cpu", compute_type="int8", cpu_threads=len(os.sched_getaffinity(0)))
        sound, start = np.zeros((80, 3000), np.float32), [["<|startoftranscript|>"]]
        while True:  # the end token is ruled out, so each pass has the same length
            model.model.generate(model.encode(sound), start, max_length=40, suppress_tokens=[50257])
            tick()

    return work


def _measure(work: Work, considerate: bool, cores: set[int]) -> None:
    """In a fork, which adds the seconds of one update to the file `seconds`."""
    from for_all import spinning

    moments: list[float] = []

    def tick(*_: Any, **__: Any) -> None:
        moments.append(time.monotonic())
        warm = [moment for moment in moments[1:] if moment > moments[0] + _WARMING_SECONDS]
        if warm and warm[-1] - warm[0] > _SECONDS:
            with open("seconds", "a") as file:
                print((warm[-1] - warm[0]) / (len(warm) - 1), file=file)
            os._exit(0)

    if not (child := os.fork()):
        os.sched_setaffinity(0, cores)
        if considerate:
            spinning.stop_while_busy()
        work(tick)
    if os.waitpid(child, 0)[1]:
        raise SystemExit(1)


def main(name: str) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "orchestrator/toolkits/launchers"))
    work, cores = _decoding() if name == "whisper" else _training(name), os.sched_getaffinity(0)
    _measure(work, False, cores)
    _measure(work, True, cores)
    other = subprocess.Popen(["sh", "-c", "while :; do :; done"])
    try:
        _measure(work, True, {min(cores)})
        _measure(work, True, cores)
    finally:
        other.kill()


if __name__ == "__main__":
    main(sys.argv[1])
