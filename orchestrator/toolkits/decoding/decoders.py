"""Tokens in, tokens out, through CTranslate2 or OpenNMT-py."""

import json
import math
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from orchestrator.messages import log
from orchestrator.text.tokenizing.codec import Tokens
from orchestrator.toolkits import runtime
from orchestrator.toolkits.launch import Launched
from orchestrator.toolkits.launchers.for_all import spinning
from orchestrator.toolkits.machine.compute_types import compute_type_on

_GPU_TOKENS_IN_ALL_BEAMS = 32_768  # of a batch's sources
_IMPOSSIBLE = -30_000.0  # both engines fill a beam that is wider than the choices with scores below this
# Tokens that stand for no text: ours and OpenNMT-py's, then those of the hub's families, with their languages.
SPECIAL_TOKEN = re.compile(
    r"<(?:unk|/?s|blank|synthetic|lang:.+|pad|mask|extra_id_\d+)>"
    r"|__[a-z]{2,3}__|[a-z]{3}_[A-Z][a-z]{3}|>>\w+<<|<2[a-z]\w+>|madeupword\d+"
)


@dataclass(frozen=True)
class Search:
    """How to look for a model's output.

    Candidates are ranked by log probability / length ** length_penalty. With `sampling_top_k` above 0 there is
    no beam: each of the `n_best` candidates is drawn token by token from the `sampling_top_k` likeliest, at
    `temperature`, and holds no special token. The same inputs and `seed` give the same samples again on the same
    engine and device. An engine has one stream of random numbers for all the inputs of a search, so an input whose
    samples must not depend on the others is searched by itself.
    """

    beam_size: int
    max_length: int
    length_penalty: float = 0.0
    n_best: int = 1
    no_repeat_ngram: int = 0  # no run of this many tokens occurs twice in a candidate; 0 allows any
    sampling_top_k: int = 0
    temperature: float = 1.0
    seed: int = 1
    patience: float = 1.0  # CTranslate2 stops once this many times `beam_size` candidates have ended

    def __post_init__(self) -> None:
        if min(self.beam_size, self.max_length, self.n_best) < 1 or self.temperature <= 0:
            raise ValueError(f"beam_size, max_length, n_best and temperature must be above 0: {self}")
        if min(self.no_repeat_ngram, self.sampling_top_k) < 0:
            raise ValueError(f"no_repeat_ngram and sampling_top_k cannot be negative: {self}")


class Candidate(NamedTuple):
    """An output, and the natural log of its probability, end token included.

    Neither the length penalty nor the temperature is in the score. Where `no_repeat_ngram` or sampling forbids
    tokens, their probability is shared among the others.
    """

    tokens: Tokens
    score: float
    fault: str = ""  # why it is no proper output, where the decoder can tell


class Decoder(Protocol):
    def search(self, inputs: list[Tokens], search: Search) -> list[list[Candidate]]:
        """For each input, at least one and at most `search.n_best` candidates, best first. No input is empty."""


def on_best_device(load: Callable[[str], Any], try_out: Callable[[Any], Any]) -> Any:
    """A CTranslate2 model on the GPU if it runs there. Its CUDA libraries load only at first use."""
    import ctranslate2

    if ctranslate2.get_cuda_device_count():
        runtime.load_cuda_libraries()
        try:
            model = load("cuda")
            try_out(model)
            return model
        except (RuntimeError, ValueError) as error:
            log.warning(f"Using the CPU, since CTranslate2 cannot use the GPU: {error}")
    spinning.stop_while_busy()
    return load("cpu")


def _sampling_seed(inputs: list[Tokens], search: Search) -> int:
    """Each part of a corpus gets random numbers of its own, whichever parts were decoded before it."""
    text = "\n".join([str(search.seed), *map(" ".join, inputs)])
    return zlib.crc32(text.encode()) >> 1


def _wanted_count(search: Search) -> int:
    return 1 if search.sampling_top_k == 1 else search.n_best


def _possible(candidates: list[Candidate]) -> list[Candidate]:
    return [each for each in candidates if each.score > _IMPOSSIBLE] or candidates[:1]


class CTranslate2Decoder:
    """A converted model, on the GPU if there is one that it runs on, or else on `threads` cores.

    With `half_on_gpu`, weights of 32 bits compute in float16 there, on the tensor cores, until that overflows.
    """

    def __init__(
        self, folder: Path, threads: int = 1, compute_type: str = "default", half_on_gpu: bool = False
    ) -> None:
        self._half = half_on_gpu and compute_type != "int8"
        self._folder, self._threads, self._compute_type = folder.absolute(), threads, compute_type
        self._translator = on_best_device(
            # Batches side by side scale better than threads inside one.
            lambda device: self._load(device, side_by_side=threads if device == "cpu" else 1, threads_each=1),
            lambda translator: translator.translate_batch([["a"]], max_decoding_length=2),
        )

    def _load(self, device: str, side_by_side: int, threads_each: int) -> Any:
        import ctranslate2

        return ctranslate2.Translator(
            str(self._folder),
            device=device,
            compute_type=compute_type_on(device, "float16" if self._half and device == "cuda" else self._compute_type),
            inter_threads=side_by_side,
            intra_threads=threads_each,
        )

    @cached_property
    def _vocabulary(self) -> list[str]:
        shared = self._folder / "shared_vocabulary.json"
        return list(json.loads((shared if shared.exists() else self._folder / "target_vocabulary.json").read_bytes()))

    @cached_property
    def _never_drawn(self) -> list[list[str]]:
        return [[token] for token in self._vocabulary if SPECIAL_TOKEN.fullmatch(token) and token != "</s>"]

    @cached_property
    def _sampler(self) -> Any:
        """Each thread of CTranslate2 has its own random numbers, and takes whichever batch is next. So: one thread."""
        if self._threads == 1:
            return self._translator
        return self._load(self._translator.device, side_by_side=1, threads_each=self._threads)

    def _batching(self, paths: int, lines_each: int) -> dict[str, Any]:
        if self._translator.device == "cuda":
            return {"batch_type": "tokens", "max_batch_size": max(1, _GPU_TOKENS_IN_ALL_BEAMS // paths)}
        return {"max_batch_size": max(1, min(max(32, 128 // paths), lines_each))}

    def search(self, inputs: list[Tokens], search: Search, start: Sequence[str] = ()) -> list[list[Candidate]]:
        """Each output is made to begin with `start`, such as a language's token. Candidates are given without it."""
        import ctranslate2

        longest = search.max_length + len(start)
        if search.sampling_top_k:
            ctranslate2.set_random_seed(_sampling_seed(inputs, search))
            translator, options = self._sampler, self._batching(search.n_best, len(inputs))
            options |= {"beam_size": 1, "sampling_topk": min(search.sampling_top_k, len(self._vocabulary))}
            options |= {"sampling_temperature": search.temperature, "suppress_sequences": self._never_drawn}
        else:
            translator, beam_size = self._translator, max(search.beam_size, search.n_best)
            options = self._batching(beam_size, len(inputs) // self._threads) | {"beam_size": beam_size}
            options |= {"patience": search.patience}
        results = translator.translate_batch(
            inputs,
            target_prefix=[list(start)] * len(inputs) if start else None,
            num_hypotheses=_wanted_count(search),
            length_penalty=search.length_penalty,
            no_repeat_ngram_size=search.no_repeat_ngram,
            max_input_length=0,  # the default truncates
            max_decoding_length=longest,
            return_scores=True,
            **options,
        )
        overflows = not all(result.scores and math.isfinite(result.scores[0]) for result in results)
        if overflows and self._half and translator.device == "cuda":
            log.warning("This model overflows in float16, so it goes on in float32.")
            self._half = False
            self._translator = self._sampler = self._load("cuda", side_by_side=1, threads_each=1)
            return self.search(inputs, search, start)

        def candidate(tokens: Tokens, penalized: float) -> Candidate:
            length = min(len(tokens) + 1, longest)  # an output that was cut short has no end token
            return Candidate(tokens[len(start) :], penalized * length**search.length_penalty)

        return [_possible(list(map(candidate, result.hypotheses, result.scores))) for result in results]


class OpenNmtDecoder:
    """A launcher that runs `decode`, with one model or an ensemble. A `Search` overrides its config."""

    def __init__(self, launched: Launched) -> None:
        self._launched = launched

    def search(self, inputs: list[Tokens], search: Search) -> list[list[Candidate]]:
        wanted = asked = _wanted_count(search)
        if search.length_penalty and not search.sampling_top_k:
            # OpenNMT-py stops once n_best candidates have ended, so the penalty would have no longer one to prefer.
            asked = max(wanted, search.beam_size)
        request = asdict(search) | {"n_best": asked, "seed": _sampling_seed(inputs, search)}
        request |= {"never_drawn": SPECIAL_TOKEN.pattern}
        answers = self._launched.ask(request | {"lines": [" ".join(tokens) for tokens in inputs]})
        return [_possible([Candidate(text.split(), score) for text, score in found[:wanted]]) for found in answers]
