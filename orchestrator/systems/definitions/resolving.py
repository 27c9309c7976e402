"""What each system of a recipe finally is, after its layers, its `like` or `from`, and its sweep."""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.specs.base import merged, nested, validate
from orchestrator.specs.own_data import OwnData
from orchestrator.specs.recipe import DATA_KEYS, Recipe, for_language
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.definitions import overrides
from orchestrator.systems.definitions.origins import Origin, check_changes, outside_origin
from orchestrator.systems.definitions.overrides import Settings, Start, SystemKeys, matches
from orchestrator.systems.kind import Kind
from orchestrator.systems.table import KINDS, kind_of
from orchestrator.text.direction import Direction

MAX_COMBINATIONS = 500
_PLAIN_VALUES = re.compile(r"[\w.,=-]{1,120}")


@dataclass(frozen=True, eq=False)
class Definition:
    """One system. A sweep or a best_of has no spec: it stands for the candidate that wins."""

    name: str  # with its language and, for a candidate, its values
    base: str  # as the recipe calls it
    language: str | None
    start: Start
    settings: Settings
    spec: SystemSpec | None = None
    data: OwnData = field(default_factory=OwnData)
    origin: Origin | None = None  # the trained model that it is `from`
    parent: str | None = None  # the system that it is `like` or `from`
    candidates: tuple["Definition", ...] = ()
    swept: dict[str, Any] = field(default_factory=dict)  # of a sweep's candidate
    waits_for: frozenset[str] = frozenset()  # choices that are not made yet: its settings are provisional

    @property
    def direction(self) -> Direction:
        return for_language(self.settings.direction, self.language)

    @property
    def kind(self) -> Kind[Any]:
        assert self.spec
        return kind_of(self.spec)

    def refusal(self, cause: str) -> OrchestratorError:
        return _refusal(self.start, self.base, cause)


Chooser = Callable[[Definition], tuple[Definition, frozenset[str]]]  # the winner, and the choices that it waits for


def _refusal(start: Start, base: str, cause: str) -> OrchestratorError:
    return OrchestratorError(f"{start.layer.place('systems', base)}: system {base}: {cause}")


def _first_candidate(choice: Definition) -> tuple[Definition, frozenset[str]]:
    return choice.candidates[0], frozenset([choice.name])


def _candidate_name(name: str, number: int, swept: dict[str, Any]) -> str:
    """It becomes a link's name, and the first word of its steps' labels."""
    shown = {
        key: value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
        for key, value in swept.items()
    }
    values = ",".join(f"{key}={value}" for key, value in shown.items())
    return f"{name}@{values if _PLAIN_VALUES.fullmatch(values) else number}"


class Definitions:
    """Defines systems as they are asked for. Without a chooser, a choice's first candidate stands in for its winner."""

    def __init__(self, recipe: Recipe, choose: Chooser | None = None) -> None:
        self._recipe, self._choose = recipe, choose or _first_candidate
        self.starts = overrides.starts(recipe.layers)
        # Which kind a system is, and whether it serves all languages, does not wait for any choice.
        self._shape = Definitions(recipe) if choose else self
        self._defined: dict[tuple[str, str | None], Definition] = {}
        self._entered: list[tuple[str, str]] = []
        self._entries = [
            (index, layer, *entry) for index, layer in enumerate(recipe.layers) for entry in overrides.entries(layer)
        ]

    @contextmanager
    def entering(self, activity: str, name: str, start: Start, base: str) -> Iterator[None]:
        """Refuses a system that depends on itself."""
        if (activity, name) in self._entered:
            names = [each for _, each in self._entered[self._entered.index((activity, name)) :]]
            chain = " -> ".join([*dict.fromkeys(each.partition("@")[0] for each in names), name.partition("@")[0]])
            raise _refusal(start, base, f"it depends on itself, in the cycle {chain}.")
        self._entered.append((activity, name))
        try:
            yield
        finally:
            self._entered.pop()

    def shape(self, base: str) -> Definition:
        """A system without regard to language, with the first candidate of any choice."""
        return self._shape.settled(self._shape.get(base, None))[0]

    def serves_all_languages(self, base: str) -> bool:
        def serves_all(definition: Definition) -> bool:
            if definition.spec:
                return definition.kind.serves_all_languages(definition.spec)
            return all(map(serves_all, definition.candidates))

        return serves_all(self._shape.get(base, None))

    def chosen_by(self) -> list[str]:
        """The metrics that single systems name for their choices."""
        return [metric for base in self.starts if (metric := self._shape.get(base, None).settings.choose_by)]

    def names(self, languages: Sequence[str] = ()) -> list[tuple[str, str | None]]:
        """Each system, with each of the languages unless it serves them all."""
        self._check_patterns(languages)
        shared = [base for base in self.starts if not languages or self.serves_all_languages(base)]
        single: list[tuple[str, str | None]] = [
            (base, language) for language in languages for base in self.starts if base not in shared
        ]
        return single + [(base, None) for base in shared]

    def referred(self, by: Definition, key: str, name: Any) -> Definition:
        """The system that a setting names."""
        return self._referred(by.start, by.base, by.language, key, name)

    def _referred(self, start: Start, base: str, language: str | None, key: str, name: Any) -> Definition:
        if not isinstance(name, str) or name not in self.starts:
            raise _refusal(start, base, f"{key}: there is no system '{name}'. {suggest(str(name), self.starts)}")
        return self.get(name, None if language is None or self.serves_all_languages(name) else language)

    def settled(self, definition: Definition) -> tuple[Definition, frozenset[str]]:
        """The definition itself or, for a choice, its winner; and the choices that make it provisional."""
        if definition.spec:
            return definition, definition.waits_for
        winner, waits_for = self._choose(definition)
        winner, further = self.settled(winner)
        return winner, waits_for | further

    def get(self, base: str, language: str | None) -> Definition:
        if (base, language) not in self._defined:
            name = f"{language}/{base}" if language else base
            with self.entering("define", name, self.starts[base], base):
                self._defined[base, language] = self._define(name, base, language)
        return self._defined[base, language]

    def _names(self, start: Start, base: str) -> list[str]:
        if not (isinstance(start.value, list) and start.value):
            raise _refusal(start, base, f"'{start.key}' takes a list of systems, as in [a, b].")
        if len(set(map(str, start.value))) < len(start.value):
            raise _refusal(start, base, f"'{start.key}' names a system twice.")
        return list(start.value)

    def _started(self, name: str, base: str, language: str | None) -> Definition:
        """The system before any layer's overrides."""
        start, direction = self.starts[base], self._recipe.direction
        bare = Definition(name, base, language, start, Settings({}, direction))
        if start.key == "model":
            values = overrides.model_values(str(start.value), start.layer.folder, start.layer.where)
            return replace(bare, settings=Settings(values, direction))
        if start.key == "outputs":
            return replace(bare, settings=Settings({"type": "outputs"}, direction))
        if start.key == "best_of":
            return replace(
                bare, candidates=tuple(self.referred(bare, "best_of", each) for each in self._names(start, base))
            )
        if start.key == "from" and (start.value == base or str(start.value) not in self.starts):
            try:
                origin, settings = outside_origin(str(start.value), start.layer.folder, direction, self.starts)
            except OrchestratorError as error:
                raise bare.refusal(f"from: {error}") from None
            return replace(bare, settings=settings, origin=origin)
        named = self.referred(bare, start.key, self._names(start, base)[0] if start.key == "ensemble" else start.value)
        other, waits_for = self.settled(named)
        settings, bare = other.settings.passed_on(), replace(bare, waits_for=waits_for)
        if start.key == "like":
            return replace(bare, settings=settings, origin=other.origin, parent=named.name)
        # It is scored on the other's sets, and trains on the recipe's data unless it has its own.
        settings = replace(settings, data={key: value for key, value in settings.data.items() if key != "train"})
        if start.key == "ensemble":
            taken = {
                key: settings.values[key] for key in ("text", "decoding", "multilingual") if key in settings.values
            }
            return replace(bare, settings=replace(settings, values=taken | {"type": "ensemble"}))
        values = {key: value for key, value in settings.values.items() if key != "finetune"}
        origin = Origin(str(start.value), values, is_system=True)
        return replace(bare, settings=replace(settings, values=values), origin=origin, parent=named.name)

    def _overridden(self, started: Definition) -> Settings:
        base, language, start, settings = started.base, started.language, started.start, started.settings
        is_trained = started.origin is not None or settings.values.get("type") in (None, "ensemble", "outputs")
        taken_from = start.value[0] if start.key == "ensemble" else start.value if started.parent else None
        for index, layer, pattern, given in self._entries:
            if not matches(pattern, base, language) or (start.key != "model" and index < start.index):
                continue
            is_named = pattern.rpartition("/")[2] == base
            if not is_named and start.key != "model":
                given = self._from_a_pattern(
                    settings, given, is_trained, matches(pattern, taken_from or "", language) and bool(taken_from)
                )
            try:
                settings = settings.after(given, layer, is_named)
            except OrchestratorError as error:
                cause = str(error).removeprefix(f"{layer.where}: ")
                raise OrchestratorError(f"{layer.place('systems', pattern)}: system {base}: {cause}") from None
        return settings

    @staticmethod
    def _from_a_pattern(
        settings: Settings, given: dict[str, Any], is_trained: bool, reached_parent: bool
    ) -> dict[str, Any]:
        """What a system that stems from another takes from a pattern such as `all`.

        If the pattern has reached the other, it comes through that, and only replaces the system's own values.
        """
        tuning = {key: given[key] for key in given if key == "finetune"}
        if reached_parent:
            return settings.only_own(given) | tuning
        if is_trained:
            adjustable = KINDS[settings.values["type"]].decoding_keys if settings.values else ()
            return {key: value for key, value in given.items() if key in adjustable} | tuning
        return given

    def _finished(self, definition: Definition) -> Definition:
        settings = definition.settings
        values, kind = settings.values, KINDS[settings.values["type"]]
        if self._recipe.task not in kind.tasks:
            raise definition.refusal(f"the {self._recipe.task} task has no use for '{definition.start.value}'.")
        if settings.needs not in (None, *(keys := DATA_KEYS[self._recipe.task])):
            raise definition.refusal(f"needs: '{settings.needs}' is no data key. {suggest(str(settings.needs), keys)}")
        if isinstance(text := values.get("text"), dict):
            # Only subwords follow the data, and only where the size was not set.
            is_fitted = text.get("units") == "subwords" and text.get("fit_vocabulary", True)
            shares_own = text.get("vocabulary_from") == definition.base  # as under `all`
            values = merged(
                values, {"text": {"fit_vocabulary": is_fitted} | ({"vocabulary_from": None} if shares_own else {})}
            )
        try:
            spec, data = validate(kind.spec, values, ""), validate(OwnData, settings.data, "")
        except OrchestratorError as error:
            layer = settings.changed_by
            blamed = f" (last changed by {layer.place('systems', definition.base)})" if layer else ""
            raise OrchestratorError(f"system {definition.name}{blamed}{error}") from None
        if cause := check_changes(kind, spec, data, definition.origin, settings):
            raise definition.refusal(cause)
        return replace(definition, spec=spec, data=data)

    def _candidates(self, definition: Definition) -> Iterator[Definition]:
        settings, sweep = definition.settings, definition.settings.sweep
        for key, values in sweep.items():
            if not (isinstance(values, list) and values):
                raise definition.refusal(f"sweep: '{key}' takes a list of values.")
            if key.partition(".")[0] in (
                "type",
                "source",
                "target",
                "reverse",
                "needs",
                "sweep",
                "choose_by",
                "ensemble",
            ) or key.startswith(("data.dev", "data.test")):
                raise definition.refusal(f"sweep: '{key}' cannot be swept. Write one system for each, and use best_of.")
            if cause := overrides.unknown_key(
                [KINDS[settings.values["type"]].spec, SystemKeys], nested({key: values[0]})
            ):
                raise definition.refusal(f"sweep: {cause}")
        distinct = [list({json.dumps(value): value for value in values}.values()) for values in sweep.values()]
        if (count := math.prod(map(len, distinct))) > MAX_COMBINATIONS:
            raise definition.refusal(f"its sweep has {count:,} combinations, and the limit is {MAX_COMBINATIONS}.")
        for number, combination in enumerate(product(*distinct), 1):
            swept, own = dict(zip(sweep, combination, strict=True)), replace(settings, sweep={})
            for key, value in swept.items():
                layer = replace(settings.changed_by or definition.start.layer, folder=settings.folders[f"sweep.{key}"])
                own = own.after(nested({key: value}), layer, is_named=True, is_exact=True)
            name = _candidate_name(definition.name, number, swept)
            yield self._finished(replace(definition, name=name, settings=own, swept=swept))

    def _define(self, name: str, base: str, language: str | None) -> Definition:
        started = self._started(name, base, language)
        definition = replace(started, settings=self._overridden(started))
        if definition.candidates:
            if stray := definition.settings.own - {"choose_by"}:
                raise definition.refusal(f"best_of takes its winner's settings, and so no '{min(stray)}'.")
            return definition
        if definition.settings.sweep:
            return replace(definition, candidates=tuple(self._candidates(definition)))
        return self._finished(definition)

    def _check_patterns(self, languages: Sequence[str]) -> None:
        """Each key that the user wrote must reach at least one system."""
        for index, layer, pattern, given in self._entries:
            start = self.starts.get(pattern)
            if layer.folder is None or (start and start.key != "model" and index < start.index):
                continue
            names = [name for name in self.starts if any(matches(pattern, name, each) for each in [None, *languages])]
            if not names and overrides.is_removed(pattern, self._recipe.layers[index + 1 :]):
                continue
            if not names:
                raise OrchestratorError(
                    f"{layer.place('systems', pattern)}: no system matches '{pattern}'. "
                    f"{suggest(pattern, self.starts)} A new system needs one of {', '.join(overrides.STARTING_KEYS)}."
                )
            is_all = given == nested(layer.values.all) and pattern not in layer.values.systems
            specs: list[Any] = [self.shape(name).kind.spec for name in names if self.starts[name].key != "best_of"]
            if cause := overrides.unknown_key(specs if is_all else [*specs, SystemKeys], given):
                raise OrchestratorError(f"{layer.place(*(['all'] if is_all else ['systems', pattern]))}: {cause}")


def system_specs(recipe: Recipe, languages: Sequence[str] = ()) -> dict[str, SystemSpec]:
    """The spec of each system and of each sweep's candidate, but for those that wait for a choice on dev."""
    definitions = Definitions(recipe)
    defined = [definitions.get(base, language) for base, language in definitions.names(languages)]
    flat = [each for one in defined for each in (one.candidates if one.settings.sweep else [one])]
    return {each.name: each.spec for each in flat if each.spec and not each.waits_for}
