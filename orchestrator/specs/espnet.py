"""The settings of the models that ESPnet trains, in the thesis' terms."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from orchestrator.specs.base import Spec
from orchestrator.specs.systems import OPTIMIZER, Finetune, Share, Style, SystemSpec


class AsrDecoding(Spec):
    lm_weight: NonNegativeFloat = Field(
        default=1.0, description="The weight of the recipe's language model. 0 leaves it out."
    )
    beam_size: PositiveInt = Field(default=20, description="The number of hypotheses that the search keeps.")
    penalty: float = Field(default=0.0, description="A bonus for each character of output.")
    maxlenratio: NonNegativeFloat = Field(
        default=0.0,
        description="The longest output, over the encoder's frames. With 0, the search finds the end itself.",
    )
    minlenratio: NonNegativeFloat = Field(default=0.0, description="The shortest output, over the encoder's frames.")
    ctc_weight: Share = Field(default=0.3, description="The weight of CTC against the attention decoder in the search.")
    toolkit: dict[str, Any] = Field(default_factory=dict, description="Raw options for ESPnet's decoding.")


class DirectTranslation(Spec):
    """How a recognizer with a `target` learns to translate."""

    vocabulary: PositiveInt | None = Field(
        default=None, description="The subwords of the output. By default one for every four clips, from 100 to 8,000."
    )
    transcript_weight: Annotated[float, Field(ge=0, lt=1)] = Field(
        default=0.3, description="The share of the loss for spelling the transcript with CTC, in clips that have one."
    )
    ctc_weight: Annotated[float, Field(ge=0, lt=1)] = Field(
        default=0.3, description="The weight of CTC in the translation's loss, and the most that it has in the search."
    )
    encoder_from: str | None = Field(
        default=None, description="The recognizer whose trained encoder it starts with. Theirs must be of one design."
    )


class AsrSpec(SystemSpec):
    """What every ESPnet recognizer has."""

    style: Style | None = Field(
        default=None,
        description="The style of the text that it and its LM learn and it is scored on. By default `spoken`.",
    )
    elayers: PositiveInt = Field(description="The encoder's layers, or a Conformer's blocks.")
    eunits: PositiveInt = Field(description="The encoder's hidden size, or a Conformer's feed-forward size.")
    dlayers: PositiveInt = Field(description="The decoder's layers or blocks.")
    dunits: PositiveInt = Field(description="The decoder's hidden size, or its feed-forward size in a Conformer.")
    adim: PositiveInt = Field(description="The size of the attention, or a Conformer's width.")
    mtlalpha: Share = Field(description="The weight of CTC in the loss. 1 trains with CTC alone.")
    batchsize: PositiveInt = Field(description="The clips in a batch.")
    maxlen_in: PositiveInt = Field(default=800, description="A batch shrinks if a clip has more frames than this.")
    maxlen_out: PositiveInt = Field(
        default=150, description="A batch shrinks if a transcript has more characters than this."
    )
    opt: Literal["adadelta", "adam", "muon"] = Field(description=OPTIMIZER)
    learning_rate: PositiveFloat = Field(
        default=1.0, description="The learning rate, which is the peak if there is a warm-up."
    )
    warmup_steps: NonNegativeInt = Field(
        default=0, description="The updates of the warm-up. 0 keeps the rate constant."
    )
    anneal: bool = Field(
        default=False, description="After the warm-up, the rate falls in a straight line until the last update."
    )
    epochs: PositiveInt = Field(description="The passes over the data. Setting it ends a profile's `max_updates`.")
    max_updates: PositiveInt | None = Field(default=None, description="A bound on the updates of the whole training.")
    patience: NonNegativeInt | None = Field(
        default=None, description="Stop after this many epochs without a gain on dev."
    )
    mels: Annotated[int, Field(ge=8, le=128)] = Field(default=80, description="The mel bands of the features.")
    specaugment: bool = Field(default=False, description="Mask random bands and frames in training.")
    speed_perturbation: bool = Field(
        default=False, description="Train on a third of the clips at 0.9 times their speed, and on a third at 1.1."
    )
    average: PositiveInt = Field(default=1, description="Average this many of the epochs that are best on dev.")
    finetune: Finetune | None = Field(
        default=None, description="With `from`, train that model further. `{}` uses the defaults."
    )
    translation: DirectTranslation | None = Field(
        default=None, description="With a `target`, these take the place of `mtlalpha` and of the language model."
    )
    decoding: AsrDecoding = Field(default=AsrDecoding(), description="The search. Changing it trains nothing.")
    toolkit: dict[str, Any] = Field(default_factory=dict, description="Raw options for ESPnet's training.")


class RnnAsrSpec(AsrSpec):
    type: Literal["rnn-recognizer"]
    etype: Literal["vggblstmp", "blstmp"] = Field(
        description="The encoder: a projected BLSTM, with or without VGG layers before it."
    )
    eprojs: PositiveInt = Field(description="The size of the projection after each encoder layer.")
    subsample: Annotated[str, Field(pattern=r"^[1-9](_[1-9])*$")] = Field(
        description="The factors by which the layers skip frames, as in `1_2_2_1_1`. It has no effect after VGG."
    )
    atype: Literal["dot", "add", "location"] = Field(description="The kind of attention.")
    aconv_chans: PositiveInt = Field(description="The channels of `location` attention's convolution.")
    aconv_filts: PositiveInt = Field(description="The half-width of `location` attention's filters.")
    sortagrad: Literal[0] = Field(default=0, description="It can only be off, because ESPnet2 always shuffles.")


class ConformerAsrSpec(AsrSpec):
    type: Literal["conformer-recognizer"]
    encoder: Literal["conformer", "branchformer"] = Field(
        default="conformer",
        description="`branchformer` is ESPnet's E-Branchformer with a light input layer, for CPUs and quick speech.",
    )
    aheads: PositiveInt = Field(description="The attention heads. They must divide `adim`.")
    kernel: PositiveInt = Field(default=15, description="The size of the convolution's kernel.")
    dropout: Share = Field(default=0.1, description="The dropout in the encoder and in the decoder.")

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.adim % self.aheads:
            nearest = self.aheads * max(1, round(self.adim / self.aheads))
            raise ValueError(f"aheads ({self.aheads}) does not divide adim ({self.adim}). Try adim: {nearest}.")
        return self


class LmSpec(SystemSpec):
    type: Literal["character-lm"]
    lm_layers: PositiveInt = Field(description="The LSTM's layers.")
    lm_units: PositiveInt = Field(description="The LSTM's hidden size.")
    lm_opt: Literal["sgd", "adam"] = Field(description="The optimizer.")
    lm_sortagrad: Literal[0] = Field(default=0, description="It can only be off, because ESPnet2 always shuffles.")
    lm_batchsize: PositiveInt = Field(description="The lines in a batch.")
    lm_epochs: PositiveInt = Field(description="The passes over the text. Setting it ends a profile's `max_updates`.")
    lm_patience: NonNegativeInt | None = Field(
        default=None, description="Stop after this many epochs without a gain on dev."
    )
    lm_maxlen: PositiveInt = Field(description="A batch shrinks if a line has more characters than this.")
    learning_rate: PositiveFloat = Field(default=1.0, description="The learning rate.")
    max_updates: PositiveInt | None = Field(default=None, description="A bound on the updates of the whole training.")
    toolkit: dict[str, Any] = Field(default_factory=dict, description="Raw options for ESPnet's training.")
