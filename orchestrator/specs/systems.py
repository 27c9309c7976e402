"""The settings of the models that OpenNMT-py and ESPnet train, in the thesis' terms."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from orchestrator.specs.base import Spec

Share = Annotated[float, Field(ge=0, le=1)]
Style = Literal["raw", "thesis", "spoken"]
Precision = Literal["fp32", "bf16", "auto"]


class SystemSpec(Spec):
    """The settings of one system. `type` names its kind."""

    type: str


class Finetune(Spec):
    """How a trained model is trained further. What is not given follows from the model and the size of the data."""

    steps: PositiveInt | None = Field(default=None, description="The number of updates.")
    learning_rate: PositiveFloat | None = Field(default=None, description="The peak rate itself.")
    mix: Annotated[float, Field(ge=0, le=100)] = Field(
        default=0.0, description="Pairs of the parent's training data for each new pair, against forgetting."
    )


class TextSpec(Spec):
    units: Literal["words", "characters", "subwords", "name-words"] = "words"
    source_style: Style = "raw"
    target_style: Style = "raw"
    vocabulary: PositiveInt = 50_000
    fit_vocabulary: bool = Field(
        default=False,
        description="Take `vocabulary` as a bound, and learn one subword for every four training pairs, at least 500. "
        "This is on for subwords unless you set `vocabulary` yourself.",
    )
    vocabulary_from: str | None = Field(
        default=None, description="The system whose subwords and token ids this one shares."
    )
    max_length: Annotated[int, Field(ge=1, le=1000)] = 50
    clean: bool = False
    noise: Share = 0.0


class TextDecoding(Spec):
    """The search of any model that translates text."""

    beam_size: PositiveInt = 5
    max_length: Annotated[int, Field(ge=1, le=2000)] = 100
    length_penalty: NonNegativeFloat | Annotated[list[NonNegativeFloat], Field(min_length=1)] = 0.0
    split_sentences: bool = False
    no_repeat_ngram: Annotated[int, Field(ge=0, le=50)] = Field(
        default=0, description="No run of this many tokens may occur twice in one output. 0 allows any."
    )
    retry_loops: bool = Field(
        default=False, description="Translate a line that loops again, without repeated runs of tokens."
    )

    @property
    def length_penalties(self) -> list[float]:
        return self.length_penalty if isinstance(self.length_penalty, list) else [self.length_penalty]


class NmtDecoding(TextDecoding):
    engine: Literal["auto", "opennmt"] = "auto"
    toolkit: dict[str, Any] = Field(default_factory=dict)


class OpenNmtSpec(SystemSpec):
    """What it takes to translate with OpenNMT-py's models: one, or an ensemble."""

    multilingual: bool = False
    text: TextSpec = TextSpec()
    decoding: NmtDecoding = NmtDecoding()
    toolkit: dict[str, Any] = Field(default_factory=dict)


class NmtSpec(OpenNmtSpec):
    layers: PositiveInt
    dropout: Share
    batch_size: PositiveInt
    batch_unit: Literal["sentences", "tokens"]
    batches_per_update: PositiveInt = 1
    optimizer: Literal["sgd", "adam"]
    adam_beta1: Share = 0.9
    adam_beta2: Share = 0.999
    learning_rate: PositiveFloat
    decay_method: Literal["none", "noam", "noamwd"] = "none"
    warmup_steps: PositiveInt = 4000
    learning_rate_decay: Share = 0.5
    start_decay_steps: PositiveInt = 50_000
    decay_steps: PositiveInt = 10_000
    label_smoothing: Share = 0.0
    max_grad_norm: NonNegativeFloat = 5.0
    steps: PositiveInt
    passes: PositiveFloat | None = None
    checkpoint_steps: PositiveInt = 5000
    early_stopping: NonNegativeInt = 0
    average: PositiveInt = 1
    precision: Precision = "fp32"
    max_gpus: PositiveInt = 1
    choose_checkpoint_by: Literal["token_accuracy", "bleu", "chrf", "chrf++", "ned", "accuracy"] = Field(
        "token_accuracy", description="The dev score that chooses, averages and stops. Metrics decode dev greedily."
    )
    finetune: Finetune | None = None


class LstmSpec(NmtSpec):
    type: Literal["lstm"]
    units: PositiveInt
    embeddings: PositiveInt
    bidirectional: bool = False

    @model_validator(mode="after")
    def _directions_share_the_units(self) -> Self:
        if self.bidirectional and self.units % 2:
            raise ValueError(f"units ({self.units}) is split over two directions. Try {self.units + 1}.")
        return self


class TransformerSpec(NmtSpec):
    type: Literal["transformer"]
    d_model: PositiveInt
    d_ff: PositiveInt
    heads: PositiveInt
    attention_dropout: Share | None = None
    tie_embeddings: bool = False
    embedding_init: Literal["random", "cooccurrence"] = "random"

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


class AsrDecoding(Spec):
    lm_weight: NonNegativeFloat = 1.0
    beam_size: PositiveInt = 20
    penalty: float = 0.0
    maxlenratio: NonNegativeFloat = 0.0
    minlenratio: NonNegativeFloat = 0.0
    ctc_weight: Share = 0.3
    toolkit: dict[str, Any] = Field(default_factory=dict)


class AsrSpec(SystemSpec):
    """What every ESPnet recognizer has."""

    elayers: PositiveInt
    eunits: PositiveInt
    dlayers: PositiveInt
    dunits: PositiveInt
    adim: PositiveInt
    mtlalpha: Share
    batchsize: PositiveInt
    maxlen_in: PositiveInt = 800
    maxlen_out: PositiveInt = 150
    opt: Literal["adadelta", "adam"]
    learning_rate: PositiveFloat = 1.0
    warmup_steps: NonNegativeInt = 0
    epochs: PositiveInt
    max_updates: PositiveInt | None = None
    patience: NonNegativeInt | None = None
    mels: Annotated[int, Field(ge=8, le=128)] = 80
    specaugment: bool = False
    speed_perturbation: bool = False
    average: PositiveInt = 1
    finetune: Finetune | None = None
    decoding: AsrDecoding = AsrDecoding()
    toolkit: dict[str, Any] = Field(default_factory=dict)


class RnnAsrSpec(AsrSpec):
    type: Literal["rnn-recognizer"]
    etype: Literal["vggblstmp", "blstmp"]
    eprojs: PositiveInt
    subsample: Annotated[str, Field(pattern=r"^[1-9](_[1-9])*$")]
    atype: Literal["dot", "add", "location"]
    aconv_chans: PositiveInt
    aconv_filts: PositiveInt
    sortagrad: Literal[0] = 0


class ConformerAsrSpec(AsrSpec):
    type: Literal["conformer-recognizer"]
    aheads: PositiveInt
    kernel: PositiveInt = 15
    dropout: Share = 0.1

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.adim % self.aheads:
            nearest = self.aheads * max(1, round(self.adim / self.aheads))
            raise ValueError(f"aheads ({self.aheads}) does not divide adim ({self.adim}). Try adim: {nearest}.")
        return self


class LmSpec(SystemSpec):
    type: Literal["character-lm"]
    lm_layers: PositiveInt
    lm_units: PositiveInt
    lm_opt: Literal["sgd", "adam"]
    lm_sortagrad: Literal[0] = 0
    lm_batchsize: PositiveInt
    lm_epochs: PositiveInt
    lm_patience: NonNegativeInt | None = None
    lm_maxlen: PositiveInt
    learning_rate: PositiveFloat = 1.0
    max_updates: PositiveInt | None = None
    toolkit: dict[str, Any] = Field(default_factory=dict)
