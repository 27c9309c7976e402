"""What each system of a recipe finally is, after its layers, its `like` or `from`, and its sweep."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.specs.base import merged, nested, validate
from orchestrator.specs.own_data import OwnData
from orchestrator.specs.recipe import Recipe
from orchestrator.specs.routes import RECOGNITION, TRANSLATION, Route
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.definitions import overrides
from orchestrator.systems.definitions.definition import Definition, refusal
from orchestrator.systems.definitions.origins import ModelOrigin, check_changes, outside_origin
from orchestrator.systems.definitions.overrides import Settings, Start, SystemKeys, matches, prefixed
from orchestrator.systems.definitions.sweeps import combinations
from orchestrator.systems.kind import Kind
from orchestrator.systems.table import KINDS, STARTED_BY

Chooser = Callable[[Definition], tuple[Definition, frozenset[str]]]  # the winner, and the choices that it waits for


def _first_candidate(choice: Definition) -> tuple[Definition, frozenset[str]]:
    return choice.candidates[0], frozenset([choice.name])


class Definitions:
    """Defines systems as they are asked for. Without a chooser, a choice's first candidate stands in for its winner."""

    def __init__(self, recipe: Recipe, choose: Chooser | None = None) -> None:
        self._recipe, self._choose = recipe, choose or _first_candidate
        self.starts = overrides.starts(recipe.layers)
        # Which kind a system is, and whether it serves all directions, does not wait for any choice.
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
            raise refusal(start, base, f"it depends on itself, in the cycle {chain}.")
        self._entered.append((activity, name))
        try:
            yield
        finally:
            self._entered.pop()

    def shape(self, base: str) -> Definition:
        """A system without a prefix, with the first candidate of any choice."""
        return self._shape.settled(self._shape.get(base, None))[0]

    def prefixes(self, base: str) -> list[str | None]:
        """Those of the directions for which the system exists once each, or None alone if it exists once for all."""

        def serves_all(definition: Definition) -> bool:
            if None in definition.routes or definition.settings.each_direction:
                return None in definition.routes
            if definition.spec is None:
                return all(map(serves_all, definition.candidates))
            is_asked = definition.settings.each_direction is False or definition.kind.is_multilingual(definition.spec)
            return definition.kind.gives == "text" and (is_asked or self._recipe.rules.takes_lists)

        return [None] if serves_all(self._shape.get(base, None)) else list(self.shape(base).routes)

    def chosen_by(self) -> list[str]:
        """The metrics that single systems name for their choices."""
        return [metric for base in self.starts if (metric := self._shape.get(base, None).settings.choose_by)]

    def language_models(self) -> dict[str, SystemSpec]:
        shapes = {base: self.shape(base) for base in self.starts}
        return {base: each.spec for base, each in shapes.items() if each.spec and each.kind.gives == "probabilities"}

    def names(self) -> list[tuple[str, str | None]]:
        """Each system with each of its prefixes, one direction after the other."""
        self._check_patterns()
        prefixes, order = {base: self.prefixes(base) for base in self.starts}, [*self._recipe.directions, None]
        return [(base, prefix) for prefix in dict.fromkeys(order) for base in self.starts if prefix in prefixes[base]]

    def _referred(self, by: Definition, key: str, name: Any, prefix: str | None) -> Definition:
        """The system that a setting names."""
        if not isinstance(name, str) or name not in self.starts:
            raise by.refusal(f"{key}: there is no system '{name}'. {suggest(str(name), self.starts)}")
        return self.get(name, prefix if prefix and prefix in self.prefixes(name) else None)

    def _model(self, by: Definition, key: str, named: Definition) -> tuple[Definition, frozenset[str]]:
        settled, waits_for = self.settled(named)
        if settled.joins:
            raise by.refusal(f"{key}: {named.name} stands for the cascade {settled.name}, which is no single model.")
        return settled, waits_for

    def model_for(self, by: Definition, key: str, name: str, prefix: str | None) -> Definition:
        """The system whose models a setting names, for the direction of this prefix."""
        named = self._referred(by, key, name, prefix)
        self._model(by, key, named)
        if named.prefix not in self.prefixes(name):
            raise by.refusal(f"{key}: {name} has a model for each direction, and one for all is needed here.")
        return named

    def _candidate(self, choice: Definition, name: Any) -> Definition:
        """A system, or a cascade such as asr+transformer."""
        if not (isinstance(name, str) and "+" in name):
            return self._referred(choice, "best_of", name, choice.prefix)
        joins = tuple(self._referred(choice, "best_of", each, None) for each in name.split("+", 1))
        first, second = (self.shape(each.base) for each in joins)
        meet = (first.route.purpose, second.route.purpose) == (RECOGNITION, TRANSLATION)
        if not (meet and first.route.target == second.route.source and first.kind.gives == second.kind.gives == "text"):
            raise choice.refusal(f"best_of: {name} does not join a recognizer to a translator of its language.")
        route = second.route._replace(takes="speech")
        return replace(choice, name=name, base=name, route=route, routes={None: route}, joins=joins)

    def settled(self, definition: Definition) -> tuple[Definition, frozenset[str]]:
        """The definition itself or, for a choice, its winner; and the choices that make it provisional."""
        if not definition.candidates:
            return definition, definition.waits_for
        winner, waits_for = self._choose(definition)
        winner, further = self.settled(winner)
        return winner, waits_for | further

    def get(self, base: str, prefix: str | None) -> Definition:
        if (base, prefix) not in self._defined:
            with self.entering("define", prefixed(prefix, base), self.starts[base], base):
                self._defined[base, prefix] = self._define(base, prefix)
        return self._defined[base, prefix]

    @staticmethod
    def _listed(system: Definition) -> list[Any]:
        key, names = system.start.key, system.start.value
        if not (isinstance(names, list) and names):
            raise system.refusal(f"'{key}' takes a list of systems, as in [a, b].")
        if len(set(map(str, names))) < len(names):
            raise system.refusal(f"'{key}' names a system twice.")
        return names

    def _started(self, base: str, prefix: str | None) -> Definition:
        """The system before any layer's overrides."""
        start, settings = self.starts[base], Settings({}, self._recipe.direction, self._recipe.direction)
        bare = Definition(prefixed(prefix, base), base, prefix, start, settings, self._recipe.route)
        if start.key == "model":
            values = overrides.model_values(str(start.value), start.layer.folder, start.layer.where)
            return replace(bare, settings=replace(settings, values=values))
        if start.key in STARTED_BY:
            return replace(bare, settings=replace(settings, values={"type": STARTED_BY[start.key]}))
        if start.key == "best_of":
            return replace(bare, candidates=tuple(self._candidate(bare, each) for each in self._listed(bare)))
        if start.key == "from" and (start.value == base or str(start.value) not in self.starts):
            try:
                wanted = self._recipe.directions.get(prefix)
                origin, settings = outside_origin(str(start.value), start.layer.folder, settings, wanted, self.starts)
            except OrchestratorError as error:
                raise bare.refusal(f"from: {error}") from None
            return replace(bare, settings=settings, origin=origin)
        named = self._referred(
            bare, start.key, self._listed(bare)[0] if start.key == "ensemble" else start.value, prefix
        )
        other, waits_for = self._model(bare, start.key, named)
        settings, bare = other.settings.passed_on(), replace(bare, waits_for=waits_for)
        if start.key == "like":
            return replace(bare, settings=settings, origin=other.origin, parent=named.name)
        # It is scored on the other's sets, and trains on the recipe's data unless it has its own.
        settings = replace(settings, data={key: value for key, value in settings.data.items() if key != "train"})
        if start.key == "ensemble":
            taken = {key: each for key, each in settings.values.items() if key in ("text", "decoding", "multilingual")}
            return replace(bare, settings=replace(settings, values=taken | {"type": "ensemble"}))
        values = {key: value for key, value in settings.values.items() if key != "finetune"}
        origin = ModelOrigin(str(start.value), values, is_system=True)
        return replace(bare, settings=replace(settings, values=values), origin=origin, parent=named.name)

    def _overridden(self, started: Definition) -> Settings:
        base, prefix, start, settings = started.base, started.prefix, started.start, started.settings
        is_trained = started.origin is not None or settings.values.get("type") in (None, "ensemble", "outputs")
        taken_from = start.value[0] if start.key == "ensemble" else start.value if started.parent else None
        for index, layer, pattern, given in self._entries:
            if not matches(pattern, base, prefix) or (start.key != "model" and index < start.index):
                continue
            is_named = pattern.rpartition("/")[2] == base
            if not is_named and start.key != "model":
                given = self._from_a_pattern(
                    settings, given, is_trained, matches(pattern, taken_from or "", prefix) and bool(taken_from)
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

    def _with_routes(self, definition: Definition, kind: Kind[Any]) -> Definition:
        settings, prefix = definition.settings, definition.prefix
        if not (served := [purpose for purpose in kind.purposes if purpose in self._recipe.rules.purposes]):
            raise definition.refusal(f"the {self._recipe.task} task has no use for '{definition.start.value}'.")
        route = Route(*settings.direction, None, served[0].takes)
        if route.is_spoken and not settings.has_target:
            route = route._replace(target=route.source)
        if route.purpose not in served:
            raise definition.refusal(
                f"it writes down the language that it hears, so it cannot have the target '{route.target}'. "
                "Leave that out: the recipe joins each recognizer to each translator."
            )
        routes = {each: route.along(way) for each, way in self._recipe.spread(route.direction).items()}
        if not routes or (route.source == route.target and not route.is_spoken):
            raise definition.refusal(f"'source' and 'target' are both '{route.source}'. Set the other one too.")
        if prefix:
            return replace(definition, route=routes[prefix], routes={prefix: routes[prefix]})
        return replace(definition, route=route, routes=routes)

    def _finished(self, definition: Definition) -> Definition:
        settings = definition.settings
        values, kind = settings.values, KINDS[settings.values["type"]]
        definition = self._with_routes(definition, kind)
        if settings.needs not in (None, *(keys := self._recipe.rules.data_keys)):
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
        return replace(definition, spec=kind.for_route(spec, definition.route), data=data)

    def _define(self, base: str, prefix: str | None) -> Definition:
        started = self._started(base, prefix)
        definition = replace(started, settings=self._overridden(started))
        if definition.candidates:
            if stray := definition.settings.own - {"choose_by", "each_direction"}:
                raise definition.refusal(f"best_of takes its winner's settings, and so no '{min(stray)}'.")
            return definition
        if definition.settings.sweep:
            return replace(definition, candidates=tuple(map(self._finished, combinations(definition))))
        return self._finished(definition)

    def _check_patterns(self) -> None:
        """Each key that the user wrote must reach at least one system."""
        for index, layer, pattern, given in self._entries:
            start = self.starts.get(pattern)
            if layer.folder is None or (start and start.key != "model" and index < start.index):
                continue
            names = [
                name for name in self.starts if any(matches(pattern, name, each) for each in self._recipe.directions)
            ]
            if not names and overrides.is_removed(pattern, self._recipe.layers[index + 1 :]):
                continue
            if not names:
                raise OrchestratorError(
                    f"{layer.place('systems', pattern)}: no system matches '{pattern}'. "
                    f"{suggest(pattern, self.starts)} A new system needs one of {', '.join(overrides.STARTING_KEYS)}."
                )
            if self._recipe.rules.takes_lists and not any(
                matches(pattern, name, prefix) for name in names for prefix in self.prefixes(name)
            ):
                raise OrchestratorError(
                    f"{layer.place('systems', pattern)}: {names[0]} is one system for all directions, so '{pattern}' "
                    "sets nothing. Leave the prefix out, or give it each_direction: true."
                )
            is_all = given == nested(layer.values.all) and pattern not in layer.values.systems
            specs: list[Any] = [self.shape(name).kind.spec for name in names if self.starts[name].key != "best_of"]
            if cause := overrides.unknown_key(specs if is_all else [*specs, SystemKeys], given):
                raise OrchestratorError(f"{layer.place(*(['all'] if is_all else ['systems', pattern]))}: {cause}")


def system_specs(recipe: Recipe, languages: Sequence[str] = ()) -> dict[str, SystemSpec]:
    """The spec of each system and of each sweep's candidate, but for those that wait for a choice on dev."""
    definitions = Definitions(recipe.ranging_over(languages))
    defined = [definitions.get(base, prefix) for base, prefix in definitions.names()]
    flat = [each for one in defined for each in (one.candidates if one.settings.sweep else [one])]
    return {each.name: each.spec for each in flat if each.spec and not each.waits_for}
