"""The thesis' trainings, as networks to time and amounts of work."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from orchestrator.corpora.registered.registry import load_registry
from orchestrator.specs.base import Spec
from orchestrator.specs.espnet import AsrSpec, LmSpec
from orchestrator.specs.opennmt import NmtSpec
from orchestrator.specs.recipe import load_recipe
from orchestrator.systems.definitions.resolving import system_specs
from orchestrator.toolkits.configs import espnet, opennmt

# The corpora are not downloaded for an estimate, so their typical sizes are assumed.
_NAME_CHARACTERS, _ALPHABET = 14, 100
_SENTENCE_TOKENS = 25
_CLIP_SECONDS, _CLIP_CHARACTERS, _SPOKEN_ALPHABET = 8, 125, 32
_LM_LINES, _LM_CHARACTERS = 14_000_000, 100
ASSUMPTIONS = (
    f"names of {_NAME_CHARACTERS} characters, sentences of {_SENTENCE_TOKENS} words, clips of {_CLIP_SECONDS} s, "
    f"and {_LM_LINES:,} lines of LM text with {_LM_CHARACTERS} characters each"
)


@dataclass(frozen=True)
class Network:
    """What run_timing.py builds and feeds."""

    kind: Literal["opennmt", "asr", "lm"]
    config: dict[str, Any]  # the toolkit's own
    vocabulary: int
    length: int  # of one example's text, in tokens
    samples: int = 0  # of one example's audio
    precision: str = "fp32"


@dataclass(frozen=True)
class Training:
    recipe: str
    system: str
    language: str
    network: Network
    examples: int  # in one batch
    batches: int  # in one update
    updates: int


def _work(spec: Spec, clips: int) -> tuple[Network, int, int, int] | None:
    """A Training's last four fields, or None for a system that does not train."""
    if isinstance(spec, NmtSpec):
        names = spec.text.units == "characters"
        length, vocabulary = (_NAME_CHARACTERS, _ALPHABET) if names else (_SENTENCE_TOKENS, spec.text.vocabulary)
        examples = spec.batch_size // length if spec.batch_unit == "tokens" else spec.batch_size
        # The timing makes its own batches, so systems that differ only in their batch size share one network.
        config = opennmt.train_config(spec.model_copy(update={"batch_size": 1}), seed=1)
        network = Network("opennmt", config, vocabulary, length, precision=spec.precision)
        return network, examples, spec.batches_per_update, spec.steps
    if isinstance(spec, AsrSpec):
        network = Network("asr", espnet.asr_config(spec, 1), _SPOKEN_ALPHABET, _CLIP_CHARACTERS, 16_000 * _CLIP_SECONDS)
        return network, spec.batchsize, 1, spec.epochs * math.ceil(clips / spec.batchsize)
    if isinstance(spec, LmSpec):
        network = Network("lm", espnet.lm_config(spec, 1), _SPOKEN_ALPHABET, _LM_CHARACTERS)
        return network, spec.lm_batchsize, 1, spec.lm_epochs * math.ceil(_LM_LINES / spec.lm_batchsize)
    return None


def thesis_trainings() -> Iterator[Training]:
    corpora = load_registry()
    for recipe, languages in (("translit", corpora["irvine"].languages), ("translation", []), ("speech-cascade", [])):
        for name, spec in system_specs(load_recipe(recipe, "thesis"), languages).items():
            if work := _work(spec, corpora["tedlium2"].counts["train"]):
                language, _, system = name.rpartition("/")
                yield Training(recipe, system, language, *work)
