"""How long and how fast a hub model is fine-tuned, from its kind and size and from the amount of data."""

import math
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field, PositiveInt, field_validator

from orchestrator.specs.base import Spec
from orchestrator.specs.systems import Finetune, Precision

PASSES = 3
# A model below this size may well be tuned on a CPU, so its default length is what one core does in a quarter hour.
SMALL_MODEL = 100e6
_MOST_STEPS_OF_A_LARGE_MODEL = 10_000
_LITTLE_DATA = 30  # updates in a pass; with fewer, the rate is halved
_FEWEST_CHECKPOINTS, _MOST_STEPS_BETWEEN_CHECKPOINTS = 4, 500
_LORA_SPEEDUP, _HIGHEST_LORA_RATE = 10, 1e-3
_CPU_FLOPS = 4.5e10  # roughly what one thread reaches in these trainings


class Lora(Spec):
    rank: PositiveInt = Field(default=16, description="The width of each adapter.")
    alpha: PositiveInt | None = Field(default=None, description="The adapters' scale, by default twice the rank.")


class HubFinetune(Finetune):
    batch_size: PositiveInt | None = Field(
        default=None,
        description="The pairs in a batch, by default 16, or for Whisper the windows of up to 30 s, by default 2.",
    )
    batches_per_update: PositiveInt = Field(default=1, description="The batches that make one update.")
    lora: Lora | None = Field(default=None, description="Train small adapters in place of the weights themselves.")
    stand_in: str | None = Field(
        default=None, description="The language whose token serves for one that the model has no token for."
    )
    precision: Precision = Field(
        default="auto", description="The arithmetic of training. `auto` is bf16 where the hardware has it."
    )

    @field_validator("lora", mode="before")
    @classmethod
    def _short_forms(cls, value: Any) -> Any:
        if isinstance(value, bool):
            return {} if value else None
        return {"rank": value} if isinstance(value, int) else value


@dataclass(frozen=True)
class _Family:
    rate: float  # the peak, for a model of this width
    width: int
    falloff: float  # a wider model's rate is lower, by this power of the widths' ratio
    batch_size: int = 16
    fewest_steps: int = 100
    most_steps: int = 400  # of a small model
    source_length: int = 20  # for estimates: the positions that the encoder and the decoder usually see
    target_length: int = 18


_FAMILIES = {
    "t5": _Family(5e-4, 512, 0.5),  # its weights are far larger than the others'
    "marian": _Family(5e-5, 512, 0.5),
    "m2m_100": _Family(1e-4, 1024, 1.0),
    "whisper": _Family(6e-5, 384, 2.0, 2, 50, 150, source_length=1500, target_length=80),
}


@dataclass(frozen=True)
class Shape:
    """A model's size, as far as its config.json tells."""

    family: str
    width: int = 768
    inner_width: int = 3072
    encoder_layers: int = 12
    decoder_layers: int = 12
    vocabulary: int = 50_000

    @classmethod
    def of(cls, config: dict[str, Any]) -> Self:
        def first(*keys: str, otherwise: int) -> int:
            return next((int(config[key]) for key in keys if config.get(key)), otherwise)

        return cls(
            config["model_type"],
            first("d_model", otherwise=cls.width),
            first("d_ff", "encoder_ffn_dim", otherwise=cls.inner_width),
            first("encoder_layers", "num_layers", otherwise=cls.encoder_layers),
            first("decoder_layers", "num_decoder_layers", "num_layers", otherwise=cls.decoder_layers),
            first("vocab_size", otherwise=cls.vocabulary),
        )

    @property
    def _layer(self) -> int:
        return 4 * self.width**2 + 2 * self.width * self.inner_width

    @property
    def parameters(self) -> int:
        layers = (self.encoder_layers + self.decoder_layers) * self._layer + self.decoder_layers * 4 * self.width**2
        return layers + self.vocabulary * self.width

    def cpu_seconds(self, examples: int) -> float:
        family, across = _FAMILIES[self.family], self.decoder_layers * 2 * self.width**2
        source = self.encoder_layers * (self._layer + 2 * family.source_length * self.width) + across
        target = self.decoder_layers * self._layer + across + self.vocabulary * self.width
        return 6 * examples * (source * family.source_length + target * family.target_length) / _CPU_FLOPS

    def gpu_gb(self, batch_size: int, has_lora: bool) -> float:
        """Weights, gradients and Adam's two moments, or with LoRA the weights alone, and a batch's activations."""
        family = _FAMILIES[self.family]
        positions = batch_size * max(family.source_length, 100)
        activations = 40 * positions * self.width * (self.encoder_layers + self.decoder_layers)
        logits = 12 * batch_size * 100 * self.vocabulary
        return round(1 + (self.parameters * (4 if has_lora else 16) + activations + logits) / 1e9, 1)


@dataclass(frozen=True)
class Schedule:
    """The rate rises to learning_rate over warmup_steps, and falls to zero by the last step."""

    steps: int
    learning_rate: float
    warmup_steps: int
    checkpoint_steps: int
    batch_size: int
    batches_per_update: int
    passes: float

    @property
    def examples(self) -> int:
        return self.steps * self.batches_per_update * self.batch_size

    @property
    def has_dropout(self) -> bool:
        """Data that is seen only once cannot be learned by heart, and dropout would only slow the learning."""
        return self.passes > 1


def schedule(finetune: HubFinetune, shape: Shape, examples: int) -> Schedule:
    """`examples` is the number of pairs, or of Whisper's windows, in one pass over the data."""
    family = _FAMILIES[shape.family]
    batch_size = finetune.batch_size or family.batch_size
    in_a_pass = examples / (batch_size * finetune.batches_per_update)
    most = family.most_steps if shape.parameters < SMALL_MODEL else _MOST_STEPS_OF_A_LARGE_MODEL
    steps = finetune.steps or min(most, max(family.fewest_steps, math.ceil(PASSES * in_a_pass)))
    rate = family.rate * min(1.0, family.width / shape.width) ** family.falloff
    if finetune.lora:
        rate = min(_HIGHEST_LORA_RATE, _LORA_SPEEDUP * rate)
    if in_a_pass < _LITTLE_DATA:
        rate /= 2
    return Schedule(
        steps,
        finetune.learning_rate or float(f"{rate:.2g}"),
        steps // 10,
        min(_MOST_STEPS_BETWEEN_CHECKPOINTS, math.ceil(steps / _FEWEST_CHECKPOINTS)),
        batch_size,
        finetune.batches_per_update,
        round(steps / in_a_pass, 3),
    )
