"""Tokens in, tokens out, through CTranslate2 or OpenNMT-py."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from orchestrator.messages import log
from orchestrator.text.codec import Tokens
from orchestrator.toolkits.launch import Launched


class Decoder(Protocol):
    def decode(self, inputs: list[Tokens], n_best: int, length_penalty: float) -> list[list[Tokens]]:
        """Each input's candidates, best first. No input is empty."""


def on_best_device(load: Callable[[str], Any], try_out: Callable[[Any], Any]) -> Any:
    """A CTranslate2 model on the GPU if it runs there. Its CUDA libraries load only at first use."""
    import ctranslate2

    if ctranslate2.get_cuda_device_count():
        try:
            model = load("cuda")
            try_out(model)
            return model
        except (RuntimeError, ValueError) as error:
            log.warning(f"Using the CPU, since CTranslate2 cannot use the GPU: {error}")
    return load("cpu")


class CTranslate2Decoder:
    def __init__(
        self, folder: Path, beam_size: int, max_length: int, threads: int, compute_type: str = "default"
    ) -> None:
        import ctranslate2

        self._beam_size, self._max_length, self._threads = beam_size, max_length, threads
        self._translator = on_best_device(
            lambda device: ctranslate2.Translator(
                str(folder),
                device=device,
                compute_type=compute_type,
                # Batches side by side scale better than threads inside one.
                inter_threads=threads if device == "cpu" else 1,
                intra_threads=1,
            ),
            lambda translator: translator.translate_batch([["a"]], max_decoding_length=2),
        )

    def decode(self, inputs: list[Tokens], n_best: int, length_penalty: float) -> list[list[Tokens]]:
        results = self._translator.translate_batch(
            inputs,
            max_batch_size=max(1, min(32, len(inputs) // self._threads)),
            beam_size=max(self._beam_size, n_best),
            num_hypotheses=n_best,
            length_penalty=length_penalty,
            max_input_length=0,  # the default truncates
            max_decoding_length=self._max_length,
        )
        return [result.hypotheses for result in results]


class OpenNmtDecoder:
    def __init__(self, launched: Launched) -> None:
        self._launched = launched

    def decode(self, inputs: list[Tokens], n_best: int, length_penalty: float) -> list[list[Tokens]]:
        lines = [" ".join(tokens) for tokens in inputs]
        answers = self._launched.ask({"lines": lines, "n_best": n_best, "length_penalty": length_penalty})
        return [[candidate.split() for candidate in candidates] for candidates in answers]
