"""The keys of a spec, each with its description, its type and its default."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field, TypeAdapter
from pydantic_core import PydanticUndefined

from orchestrator.specs.base import Spec, section

JsonSchema = dict[str, Any]
NO_DEFAULT = PydanticUndefined


class StartingKeys(Spec):
    """The keys that bring a system in without being a setting of its kind."""

    model: str = Field(description="Train a shipped model, or the one in this model file.")
    like: str = Field(description="Copy this system's final settings, and train anew.")
    from_: str = Field(alias="from", description="Take a trained model: a system, an exported folder or a hub id.")
    best_of: list[str] = Field(min_length=1, description="Stand for the one of these systems that is best on dev.")


# By the names in specs.tasks.TASKS.
DATA_DESCRIPTIONS = {
    "tiers": "For each language, a pattern for the names of its tiers in ELAN and Praat files.",
    "names": "The names, in all their languages.",
    "train": "The parallel text to train on.",
    "dev": "The set that chooses checkpoints and settings.",
    "test": "The set that the result is reported on. A cascade's is speech with translations.",
    "mono": "Text in the target language, which a system can name as `data.mono`.",
    "asr_train": "The speech that recognizers train on.",
    "asr_dev": "The recognizers' dev set.",
    "asr_test": "The recognizers' test set.",
    "lm_text": "The text that the language model trains on.",
    "mt_train": "The parallel text that the cascade's translators train on.",
    "mt_dev": "The translators' dev set.",
    "mt_test": "The translators' test set.",
    "transcripts": "Transcripts of the test set that were made elsewhere.",
}


@dataclass(frozen=True)
class Key:
    name: str
    description: str
    schema: JsonSchema  # of its values
    default: Any
    section: type[Spec] | None  # the spec of the keys below it


def _plain(schema: Any, definitions: JsonSchema) -> Any:
    """A schema with its references written out, and without what pydantic takes from the names of classes."""
    if isinstance(schema, list):
        return [_plain(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        named = definitions[schema["$ref"].rpartition("/")[2]]
        return _plain({key: value for key, value in named.items() if key != "description"}, definitions)
    left_out = ("title", "$defs", "propertyNames")
    return {
        key: _plain(value, definitions)
        for key, value in schema.items()
        if key not in left_out and not (key == "additionalProperties" and value is True)
    }


def _description(spec: type[Spec], name: str) -> str:
    """A field that only changes an inherited default has the inherited description."""
    fields = (getattr(base, "model_fields", {}).get(name) for base in spec.__mro__)
    if description := next((field.description for field in fields if field and field.description), None):
        return description
    raise ValueError(f"{spec.__name__}.{name} has no description. Give it one with Field(description=...).")


def keys_of(spec: type[Spec]) -> list[Key]:
    """Raises ValueError for a key without a description."""
    keys = []
    for name, field in spec.model_fields.items():
        annotation = Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation
        schema = TypeAdapter(annotation).json_schema()
        default = NO_DEFAULT if field.is_required() else field.get_default(call_default_factory=True)
        values = _plain(schema, schema.get("$defs", {}))
        keys.append(Key(field.alias or name, _description(spec, name), values, default, section(spec, name)))
    return keys


def alternatives(schema: JsonSchema) -> list[JsonSchema]:
    return [each for option in schema["anyOf"] for each in alternatives(option)] if "anyOf" in schema else [schema]
