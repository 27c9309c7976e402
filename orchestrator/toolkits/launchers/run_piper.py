"""Speaks sentences with piper-tts, for the demo's recordings."""

import os
import sys
import wave
from typing import Any

import onnxruntime
from for_all import support
from piper import PiperVoice, SynthesisConfig


def speak() -> None:
    onnxruntime.set_seed(1)  # the voices sample their noise inside the network
    session = onnxruntime.SessionOptions()
    session.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "0"))
    session.add_session_config_entry("session.intra_op.allow_spinning", "0")  # other programs may need the cores
    voice = PiperVoice.load(sys.argv[1])
    # piper's own session takes every core, whatever else is running.
    voice.session = onnxruntime.InferenceSession(sys.argv[1], session, ["CPUExecutionProvider"])

    def answer(request: dict[str, Any]) -> bool:
        with wave.open(request["path"], "wb") as file:
            voice.synthesize_wav(request["text"], file, SynthesisConfig(length_scale=request["slowness"]))
        return True

    support.serve(answer)


if __name__ == "__main__":
    support.main(speak)
