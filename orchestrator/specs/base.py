"""What all specs share: no unknown keys, and errors in the user's terms."""

from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from orchestrator.errors import OrchestratorError, suggest


class Spec(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    def settings(self, *without: str) -> dict[str, Any]:
        """What a step hashes. Defaults stay out, so a field added later retrains nobody's models."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude=set(without))


S = TypeVar("S", bound=Spec)


def section(spec: type[Spec], key: str) -> type[Spec] | None:
    """The spec class of a nested section, if key names one."""
    annotation = spec.model_fields[key].annotation
    for candidate in (annotation, *get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, Spec):
            return candidate
    return None


def _keys_beside(spec: type[Spec], location: tuple[int | str, ...]) -> list[str]:
    for key in location[:-1]:
        if key in spec.model_fields:
            spec = section(spec, str(key)) or spec
    return list(spec.model_fields)


def validate(spec: type[S], values: Any, where: str) -> S:
    try:
        return spec.model_validate(values)
    except ValidationError as failure:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    location = error["loc"]
    key = ".".join(part for part in map(str, location) if part not in ("str", "float") and "[" not in part)
    if error["type"] == "extra_forbidden":
        cause = f"unknown key '{key}'. {suggest(str(location[-1]), _keys_beside(spec, location))}"
    elif error["type"] == "missing":
        cause = f"'{key}' is missing."
    elif error["type"] == "value_error":
        cause = error["msg"].removeprefix("Value error, ")
    else:
        cause = f"'{key}' is {str(error['input'])[:80]!r}. {error['msg']}."
    raise OrchestratorError(f"{where}: {cause}")


def merged(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    result = dict(earlier)
    for key, value in later.items():
        both_sections = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if both_sections else value
    return result


def flattened(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested sections as dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) and value else {prefix + key: value}
    return flat


def nested(values: dict[str, Any]) -> dict[str, Any]:
    """Dotted keys as nested sections."""
    result: dict[str, Any] = {}
    for key, value in values.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        result = merged(result, value)
    return result
