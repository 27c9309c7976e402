"""The settings of the models that OpenNMT-py trains, in the thesis' terms."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from orchestrator.specs.base import Spec
from orchestrator.specs.systems import OPTIMIZER, Finetune, Precision, Share, Style, SystemSpec, TextDecoding

_SPELLING_UNITS = ("subwords", "characters")


class TextSpec(Spec):
    units: Literal["words", "characters", "subwords", "name-words"] = Field(
        default="words", description="What a token is. `name-words` spells each word of a name by itself."
    )
    source_style: Style = Field(
        default="raw", description="The normalizer style of the input. `raw` leaves the text as it is."
    )
    target_style: Style = Field(
        default="raw", description="The normalizer style of the output, which the references then get too."
    )
    vocabulary: PositiveInt = Field(
        default=50_000,
        description="The most tokens kept on each side, or the number of subwords that both sides share.",
    )
    fit_vocabulary: bool = Field(
        default=False,
        description="Take `vocabulary` as a bound, and learn one subword for every four training pairs, at least 500. "
        "This is on for subwords unless you set `vocabulary` yourself.",
    )
    vocabulary_from: str | None = Field(
        default=None, description="The system whose subwords and token ids this one shares."
    )
    max_length: Annotated[int, Field(ge=1, le=1000)] = Field(
        default=50, description="Training pairs with more tokens than this on a side are dropped."
    )
    clean: bool = Field(
        default=False, description="Repair the training text and drop its faulty pairs, as `orchestrator filter` does."
    )
    noise: Share = Field(
        default=0.0, description="The share of words that are misheard in a second copy of each source."
    )
    subword_dropout: Annotated[float, Field(ge=0, le=0.9)] = Field(
        default=0.0, description="The chance that a subword of the training text is split into its two parts."
    )
    misspelling: Annotated[float, Field(ge=0, le=0.5)] = Field(
        default=0.0,
        description="The mean chance that a character of a training source is misheard. Models of subwords use it.",
    )
    capital_copies: Share = Field(
        default=0.0, description="The share of training pairs that are learnt a second time, in capitals."
    )
    placeholder_copies: Share = Field(
        default=0.0,
        description="The share of training pairs that are learnt a second time, with some words replaced by the "
        "placeholders that `translate` uses for addresses, markup and terms.",
    )

    @model_validator(mode="after")
    def _variations_fit_the_units(self) -> Self:
        is_raw = self.source_style == self.target_style == "raw"
        if (self.capital_copies or self.placeholder_copies) and not (is_raw and self.units in _SPELLING_UNITS):
            raise ValueError("copies in capitals or with placeholders need raw text, in subwords or characters.")
        if self.subword_dropout and self.units != "subwords":
            raise ValueError("text.subword_dropout needs text.units: subwords.")
        return self

    @property
    def misspells(self) -> bool:
        return bool(self.misspelling) and self.units == "subwords"


class NmtDecoding(TextDecoding):
    engine: Literal["auto", "opennmt"] = Field(
        default="auto",
        description="`auto` uses CTranslate2 for a single Transformer, and `opennmt` uses OpenNMT-py's own search.",
    )
    toolkit: dict[str, Any] = Field(
        default_factory=dict, description="Raw options for OpenNMT-py's decoding. They imply `engine: opennmt`."
    )


class OpenNmtSpec(SystemSpec):
    """What it takes to translate with OpenNMT-py's models: one, or an ensemble."""

    multilingual: bool = Field(default=False, description="Train one transliteration model for all languages.")
    text: TextSpec = Field(default=TextSpec(), description="How text becomes tokens.")
    decoding: NmtDecoding = Field(default=NmtDecoding(), description="The search. Changing it trains nothing.")
    toolkit: dict[str, Any] = Field(
        default_factory=dict, description="Raw options for OpenNMT-py's training, checked against its own parser."
    )


class NmtSpec(OpenNmtSpec):
    layers: PositiveInt = Field(description="The layers in the encoder, and again in the decoder.")
    dropout: Share = Field(description="The dropout in the encoder and in the decoder.")
    fit_dropout: bool = Field(
        default=False,
        description="Take `dropout` as a bound for 30 passes or more. A training of fewer passes gets less, down to a "
        "third of it.",
    )
    batch_size: PositiveInt = Field(description="The size of a batch, in `batch_unit`.")
    batch_unit: Literal["sentences", "tokens"] = Field(description="What `batch_size` counts.")
    batches_per_update: PositiveInt = Field(default=1, description="The batches in one update, on any number of GPUs.")
    sorted_pairs: PositiveInt | None = Field(
        default=None,
        description="How many pairs are sorted by length before they are cut into batches. More leave less padding. "
        "By default 8,192, or 65,536 of over a million.",
    )
    optimizer: Literal["sgd", "adam", "muon"] = Field(description=OPTIMIZER)
    adam_beta1: Share = Field(default=0.9, description="Adam's decay of the mean gradient.")
    adam_beta2: Share = Field(default=0.999, description="Adam's decay of the mean squared gradient.")
    learning_rate: PositiveFloat = Field(
        description="The learning rate. Under `noam` and `noamwd` it is a factor, and the peak rate is this over the "
        "square root of the width times `warmup_steps`."
    )
    decay_method: Literal["none", "noam", "noamwd", "linear"] = Field(
        default="none",
        description="The schedule. `none` and `noamwd` also use `learning_rate_decay`. `linear` rises to "
        "`learning_rate`, and falls in a straight line to zero at the last update.",
    )
    warmup_steps: PositiveInt = Field(
        default=4000, description="The updates over which `noam`, `noamwd` and `linear` rise to their peak."
    )
    learning_rate_decay: Share = Field(default=0.5, description="The factor by which the rate falls each time.")
    start_decay_steps: PositiveInt = Field(default=50_000, description="The update at which the rate first falls.")
    decay_steps: PositiveInt = Field(default=10_000, description="The updates from one fall to the next.")
    label_smoothing: Share = Field(default=0.0, description="The probability that is spread over the wrong tokens.")
    r_drop: NonNegativeFloat = Field(
        default=0.0,
        description="The weight of R-Drop (Liang et al. 2021), which makes two passes with different dropout agree. "
        "An update then takes twice as long.",
    )
    max_grad_norm: NonNegativeFloat = Field(
        default=5.0, description="Gradients are clipped to this norm. 0 clips nothing."
    )
    steps: PositiveInt = Field(description="The number of updates. Setting it ends a profile's scaling to the data.")
    passes: PositiveFloat | None = Field(
        default=None,
        description="Train for this many passes over the data, but for at most `steps` and at least a quarter of "
        "them. The schedule shrinks to match.",
    )
    checkpoint_steps: PositiveInt = Field(default=5000, description="Validate and save after every so many updates.")
    early_stopping: NonNegativeInt = Field(
        default=0, description="Stop after this many validations without a gain. 0 never stops early."
    )
    average: PositiveInt = Field(default=1, description="Average this many of the checkpoints that are best on dev.")
    precision: Literal[Precision, "auto-gpu"] = Field(
        default="fp32",
        description="`auto` takes bf16 on a GPU that has it, and on a CPU with AVX512-BF16 from a width of 160. "
        "`auto-gpu` is `auto` on a GPU and `fp32` on a CPU. `fp32` is exact, without TF32.",
    )
    max_gpus: PositiveInt = Field(default=1, description="The most GPUs for one training. Changing it trains nothing.")
    choose_checkpoint_by: Literal["token_accuracy", "bleu", "chrf", "chrf++", "ned", "accuracy"] = Field(
        "token_accuracy", description="The dev score that chooses, averages and stops. Metrics decode dev greedily."
    )
    finetune: Finetune | None = Field(
        default=None, description="With `from`, train that model further. `{}` uses the defaults."
    )


class LstmSpec(NmtSpec):
    type: Literal["lstm"]
    units: PositiveInt = Field(description="The size of the hidden state.")
    embeddings: PositiveInt = Field(description="The size of a token's embedding.")
    bidirectional: bool = Field(
        default=False, description="The encoder reads both ways, with half of `units` for each."
    )

    @model_validator(mode="after")
    def _directions_share_the_units(self) -> Self:
        if self.bidirectional and self.units % 2:
            raise ValueError(f"units ({self.units}) is split over two directions. Try {self.units + 1}.")
        return self


class TransformerSpec(NmtSpec):
    type: Literal["transformer"]
    d_model: PositiveInt = Field(description="The width of the model. It must be even.")
    d_ff: PositiveInt = Field(description="The width of the feed-forward layers.")
    heads: PositiveInt = Field(description="The attention heads. They must divide `d_model`.")
    attention_dropout: Share | None = Field(
        default=None, description="The dropout of attention weights, if it is not `dropout`."
    )
    tie_embeddings: bool = Field(
        default=False, description="Use one matrix for both embeddings and the output layer. It needs subwords."
    )
    embedding_init: Literal["random", "cooccurrence"] = Field(
        default="random",
        description="`cooccurrence` starts tokens that share sentence pairs close together. It uses an SVD of their "
        "mutual information in at most 50,000 training pairs.",
    )

    @model_validator(mode="after")
    def _shapes_fit(self) -> Self:
        if self.d_model % 2:
            raise ValueError(f"d_model ({self.d_model}) must be even. Try {self.d_model + 1}.")
        if self.d_model % self.heads:
            divisors = [count for count in range(1, 129) if self.d_model % count == 0]
            nearest = min(divisors, key=lambda count: abs(count - self.heads))
            raise ValueError(f"heads ({self.heads}) does not divide d_model ({self.d_model}). Try heads: {nearest}.")
        if self.tie_embeddings and self.text.units != "subwords":
            raise ValueError("tie_embeddings needs one vocabulary for both sides: set text.units: subwords.")
        return self
