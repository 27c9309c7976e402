"""How earlier releases planned a training, so that engine/keeping.py can still find its folder."""

from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from pydantic import BaseModel

S = TypeVar("S", bound="BaseModel")
# A training's settings name the first release's toolkit and torch for good. Those in use are in Step.versions.
FIRST_OPENNMT, FIRST_ESPNET = ["3.5.1", "2.11.0"], ["202611", "2.11.0"]


def before_auto_gpu(spec: S) -> S:
    """Release 0.1 said fp32 where a model file now says auto-gpu."""
    return spec.model_copy(update={"precision": "fp32"}) if vars(spec)["precision"] == "auto-gpu" else spec


def before_revisions(spec: S) -> S:
    """The first release also took the vocabulary's size as given."""
    text = vars(spec)["text"].model_copy(update={"fit_vocabulary": False})
    return before_auto_gpu(spec).model_copy(update={"text": text})
