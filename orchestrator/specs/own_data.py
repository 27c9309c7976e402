"""The data that one system has for itself, in place of the recipe's."""

from typing import Annotated, Any, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from orchestrator.specs.base import Spec

USUAL_TEMPERATURE = 2.0
_GENERATING_KEYS = {"sampling", "top_k", "temperature", "beam_size", "tag", "shards"}


class TrainingItem(Spec):
    """One part of a system's training data: a corpus, text that a system translates, or speech that one transcribes."""

    path: str | None = Field(default=None, description="A corpus, as a name, a path or `data.train`.")
    text: str | None = Field(
        default=None, description="Text in one language, as a name, a path, `data.mono` or `data.train`."
    )
    translated_by: str | None = Field(
        default=None,
        description="The system that translates `text`: a backward one back-translates, a forward one distils.",
    )
    transcribed_by: str | None = Field(
        default=None,
        description="The recognizer that transcribes the training speech, for pairs with its own errors.",
    )
    weight: Annotated[float, Field(gt=0, le=100)] = Field(
        default=1.0, description="How often each pair is seen in a pass."
    )
    source: str | None = Field(
        default=None, description="With `target`, another direction for the same model to learn."
    )
    target: str | None = Field(default=None, description="The language that this part translates into.")
    reverse: bool = Field(default=False, description="The model learns this part the other way round.")
    optional: bool = Field(
        default=False,
        description="If the data is absent in all of the system's directions, leave the system out with a note.",
    )
    sampling: bool = Field(default=False, description="Draw each translation at random, in place of beam search.")
    top_k: PositiveInt = Field(default=10, description="Sampling draws from this many likeliest tokens.")
    temperature: PositiveFloat = Field(default=1.0, description="Above 1, sampling is more daring.")
    beam_size: PositiveInt | None = Field(
        default=None, description="The beam for translating, if not the system's own."
    )
    tag: bool = Field(default=False, description="Mark the source of each synthetic pair with a token.")
    shards: Annotated[int, Field(ge=1, le=1000)] | None = Field(
        default=None,
        description="The number of steps that share the translating. By default it follows the text's size.",
    )

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        given = [each for each in (self.path, self.text, self.transcribed_by) if each is not None]
        if len(given) != 1 or (self.text is None) != (self.translated_by is None):
            raise ValueError("each item of data.train has 'path', or 'text' with 'translated_by', or 'transcribed_by'.")
        if self.text is None and (stray := _GENERATING_KEYS & self.model_fields_set):
            raise ValueError(f"'{min(stray)}' is for an item with 'translated_by'.")
        return self


class OwnData(Spec):
    train: Annotated[list[TrainingItem], Field(min_length=1)] | None = Field(
        default=None, description="Its training data: a corpus, or a list of corpora and items."
    )
    dev: str | None = Field(default=None, description="Its dev set.")
    test: str | dict[str, str] | None = Field(default=None, description="Its test set, or several by name.")
    temperature: Annotated[float, Field(ge=1, le=100)] = Field(
        default=USUAL_TEMPERATURE,
        description="A model of several directions sees each in proportion to its size to the power of one over this. "
        "1 leaves the sizes as they are, and high values make them equal.",
    )

    @field_validator("train", mode="before")
    @classmethod
    def _paths_are_items(cls, given: Any) -> Any:
        if given is None:
            return None
        items = given if isinstance(given, list) else [given]
        return [item if isinstance(item, dict) else {"path": item} for item in items]
