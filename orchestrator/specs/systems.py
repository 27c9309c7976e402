"""The settings that several kinds of system share."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from orchestrator.specs.base import Spec

Share = Annotated[float, Field(ge=0, le=1)]
Style = Literal["raw", "thesis", "spoken"]
Precision = Literal["fp32", "bf16", "auto"]
OPTIMIZER = "The optimizer. `muon` is Adam with orthogonalized updates for the inner matrices, at Adam's rates."


class SystemSpec(Spec):
    """The settings of one system. `type` names its kind."""

    type: str = Field(description="The kind of system. A model file gives it.")


class Finetune(Spec):
    """How a trained model is trained further. What is not given follows from the model and the size of the data."""

    steps: PositiveInt | None = Field(default=None, description="The number of updates.")
    learning_rate: PositiveFloat | None = Field(default=None, description="The peak learning rate itself.")
    mix: Annotated[float, Field(ge=0, le=100)] = Field(
        default=0.0, description="Mix in this many of the parent's training pairs for each new one, against forgetting."
    )


class TextDecoding(Spec):
    """The search of any model that translates text."""

    beam_size: PositiveInt = Field(default=5, description="The number of hypotheses that the search keeps.")
    max_length: Annotated[int, Field(ge=1, le=2000)] = Field(default=100, description="The most tokens in one output.")
    length_penalty: NonNegativeFloat | Annotated[list[NonNegativeFloat], Field(min_length=1)] = Field(
        default=0.0, description="Higher values favour longer output. From a list, the best on dev is used."
    )
    safeguards: bool = Field(
        default=True,
        description="Score what `translate` would write: sentence by sentence, with addresses, numbers and clauses "
        "kept. The thesis' recipes turn this off.",
    )
    split_sentences: bool = Field(
        default=False, description="Translate sentence by sentence also without the safeguards, as for synthetic data."
    )
    no_repeat_ngram: Annotated[int, Field(ge=0, le=50)] = Field(
        default=0, description="No run of this many tokens may occur twice in one output. 0 allows any."
    )
    retry_loops: bool = Field(
        default=False, description="Translate a line that loops again, without repeated runs of tokens."
    )
    consensus: Annotated[int, Field(ge=0, le=512)] = Field(
        default=0,
        description="Draw this many samples, and take the one that is most like the others. 0 uses the beam search.",
    )

    @property
    def length_penalties(self) -> list[float]:
        return self.length_penalty if isinstance(self.length_penalty, list) else [self.length_penalty]
