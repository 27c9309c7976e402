"""One system's data: its own where it has any, and otherwise the recipe's."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from orchestrator.engine.step import Step
from orchestrator.experiments.plan import Synthetic
from orchestrator.experiments.recipe_data import RecipeData, Sets
from orchestrator.experiments.respelling import respelled
from orchestrator.experiments.synthetic import synthetic_steps
from orchestrator.specs.own_data import TrainingItem
from orchestrator.specs.recipe import DataValue, data_sets, directed
from orchestrator.systems.definitions.resolving import Definition
from orchestrator.systems.kind import LeftOut, Model, Part, Route, TrainingData
from orchestrator.text.direction import Direction
from orchestrator.text.languages import same_language

RECIPES_TRAIN, RECIPES_MONO = "data.train", "data.mono"  # as a path: the recipe's data of that key
# The model of the system that `translated_by` names, and the direction in which that system is scored.
TranslatorFinder = Callable[[str], tuple[Model, Direction]]


@dataclass(frozen=True)
class ScoredSet:
    split: str
    language: str | None
    corpus: Step
    direction: Direction


class SystemData:
    def __init__(self, recipe_data: RecipeData, definition: Definition, translator: TranslatorFinder) -> None:
        self._all, self._definition, self._translator = recipe_data, definition, translator
        self._recipe, self._catalog = recipe_data.recipe, recipe_data.catalog
        self._takes = definition.kind.takes
        self._kind = recipe_data.kind(self._takes)
        self.is_multilingual = bool(recipe_data.languages) and definition.language is None
        self.languages: list[str | None] = [*recipe_data.languages] if self.is_multilingual else [definition.language]
        self.synthetic: list[Synthetic] = []

    def direction(self, language: str | None) -> Direction:
        return replace(self._definition, language=language).direction

    def _recipes(self, language: str | None, direction: Direction | None = None) -> Sets:
        return self._all.sets(self._takes, direction or self.direction(language), language)

    def value(self, key: str, text: str, language: str | None = None) -> DataValue:
        """A path that the system's setting `key` gives. LANG stands for the language of names."""
        path = re.sub(r"(?<![A-Za-z])LANG(?![A-Za-z])", language, text) if language else text
        return DataValue(f"systems.{self._definition.base}.{key}", path, self._definition.settings.folders.get(key))

    def _own_sets(self, part: str, language: str | None) -> dict[str, Step]:
        given, where = getattr(self._definition.data, part), f"system {self._definition.base}"
        sets = {}
        for name, (value,) in data_sets(part, given, where, None).items():
            own = self.value(f"data.{part}.{name}" if name else f"data.{part}", value.text)
            sets[name or part] = self._catalog.read([own], self._kind, part, language, self.direction(language))
        return sets

    def _dev(self, language: str | None) -> Step | None:
        return self._own_sets("dev", language)["dev"] if self._definition.data.dev else self._recipes(language).dev

    def _tests(self, language: str | None) -> dict[str, Step]:
        return self._own_sets("test", language) if self._definition.data.test else self._recipes(language).tests

    @cached_property
    def scored(self) -> list[ScoredSet]:
        found = []
        for language in self.languages:
            dev = self._dev(language)
            if dev is None and self._definition.data.train:
                dev = self._with_held_out(self._own_parts(language))[1]
            sets = ({"dev": dev} if dev else {}) | self._tests(language)
            found += [ScoredSet(split, language, corpus, self.direction(language)) for split, corpus in sets.items()]
        return found

    def _recipes_train(self, language: str | None, direction: Direction) -> Step:
        self._recipe.required(self._all.key(self._takes, "train"))
        train = self._recipes(language, direction).train
        assert train
        return train

    def _is_recipes_train(self, path: str, direction: Direction) -> bool:
        """Named by its path, the recipe's training data must still lose the lines that are held out from it."""

        def identity(value: DataValue) -> str | Path:
            return value.text if value.text in self._catalog.registry else value.path.resolve()

        recipes = [identity(value) for value in self._all.values(self._takes, "train").get("", [])]
        own = identity(self.value("data.train", path))
        if own in recipes and len(recipes) > 1 and self._all.holds_out(self._takes, direction):
            raise self._definition.refusal(
                f"the recipe's dev or test set is held out from {path}. Write {RECIPES_TRAIN} for what is left, "
                "or give the recipe data.dev and data.test."
            )
        return path == RECIPES_TRAIN or recipes == [own]

    def _read(self, item: TrainingItem, path: str, kind: str, language: str | None, direction: Direction) -> Step:
        value = self.value("data.train", path, language if kind == "text" else None)
        if item.optional and not self._catalog.exists(value, kind, direction):
            raise LeftOut(f"its optional data {path} is absent.")
        return self._catalog.read([value], kind, "train", language if kind == "names" else None, direction)

    def _respelled(self, corpus: Step, language: str | None, direction: Direction) -> Step:
        if self._takes != "text":
            return corpus
        is_recipes_pair = language is None and {*direction} == {*self._recipe.direction}
        dev = self._recipes(None, direction).dev if self._recipe.spell_like_dev and is_recipes_pair else None
        return respelled(self._recipe, corpus, dev, direction)

    def _text_language(self, text: str, direction: Direction) -> str | None:
        """As far as the text's name tells."""
        if text == RECIPES_MONO:
            return self._recipe.direction.target
        suffixes = [suffix[1:] for suffix in Path(text).suffixes]
        return next((side for side in direction for suffix in suffixes if same_language(side, suffix)), None)

    def _generating_route(self, item: TrainingItem, model: Model, scored_in: Direction, direction: Direction) -> Route:
        assert item.text
        ways = sorted([direction.reversed(), direction], key=lambda way: way != scored_in)
        routes = list(filter(None, map(model.route_for, ways)))
        if not routes:
            raise self._definition.refusal(
                f"translated_by: {item.translated_by} translates {scored_in}, which does not meet {direction}."
            )
        language = self._text_language(item.text, direction)
        if language and not any(route.source == language for route in routes):
            raise self._definition.refusal(
                f"translated_by: {item.text} is in '{language}', "
                f"and {item.translated_by} translates {routes[0].direction}."
            )
        return next(route for route in routes if language in (None, route.source))

    def _generated(self, item: TrainingItem, language: str | None, direction: Direction) -> list[Step]:
        assert item.text and item.translated_by
        if self._takes != "text":
            raise self._definition.refusal("translated_by makes text, and a recognizer learns from speech.")
        if item.text == RECIPES_MONO and "mono" not in self._recipe.data:
            raise LeftOut("the recipe has no data.mono.")
        model, scored_in = self._translator(item.translated_by)
        route = self._generating_route(item, model, scored_in, direction)
        if item.text == RECIPES_MONO:
            text = self._catalog.read(self._recipe.required("mono"), "text", "train", None, route.direction)
        elif self._is_recipes_train(item.text, route.direction):
            text = self._recipes_train(language, route.direction)
        else:
            text = self._read(item, item.text, "text", language, route.direction)
        text = self._respelled(text, language, route.direction)
        held = [step for step in (self._dev(language), *self._tests(language).values()) if step]
        shards = synthetic_steps(self._definition.name, item, model, route, text, route.direction != direction, held)
        self.synthetic.append(Synthetic(item.text, item.translated_by, shards))
        return shards

    def _own_parts(self, language: str | None) -> list[Part]:
        parts, own = [], self.direction(language)
        for number, item in enumerate(self._definition.data.train or [TrainingItem(path=RECIPES_TRAIN)], 1):
            direction = directed(own, item.source, item.target, f"system {self._definition.base}")
            name, route = f"train{number if number > 1 else ''}", Route(*direction)
            if item.path is None:
                shards = enumerate(self._generated(item, language, direction), 1)
                parts += [Part(f"{name}.{count}", step, route, item.weight, True, item.tag) for count, step in shards]
                continue
            if self._is_recipes_train(item.path, direction):
                corpus = self._recipes_train(language, direction)
            else:
                corpus = self._read(item, item.path, self._kind, language, direction)
            parts.append(Part(name, self._respelled(corpus, language, direction), route, item.weight))
        if not any(part.route.direction == own for part in parts):
            raise self._definition.refusal(f"none of its training data goes {own}. Set its source and target.")
        return parts

    def _with_held_out(self, parts: list[Part]) -> tuple[list[Part], Step | None]:
        """The parts with a dev set taken out of the first real one, and that set."""
        own = [
            part for part in parts if not part.synthetic and part.route.direction in map(self.direction, self.languages)
        ]
        if not own:
            return parts, None
        train, dev = self._catalog.held_out(own[0].corpus, self._kind, self._recipe.split_seed)
        return [replace(part, corpus=train) if part is own[0] else part for part in parts], dev

    def _train_and_dev(self, language: str | None, is_tuning: bool) -> tuple[list[Part], Step]:
        parts, dev, data = self._own_parts(language), self._dev(language), self._definition.data
        paths = [item.path for item in data.train or [] if item.path]
        is_new_domain = (
            is_tuning and paths and not data.dev and not self._is_recipes_train(paths[0], self.direction(language))
        )
        if dev is None or is_new_domain:
            parts, dev = self._with_held_out(parts)
        if dev is None:
            raise self._definition.refusal("it needs a dev set to choose its checkpoint on. Give data.dev.")
        return parts, dev

    def training(self, is_tuning: bool = False) -> TrainingData:
        """A model that learns several targets, or the names of several languages, gets a tag on each part."""
        train, dev = list[Part](), list[Part]()
        self.synthetic = []
        for language in self.languages:
            parts, corpus = self._train_and_dev(language, is_tuning)
            has_several_targets = len({part.route.target for part in parts}) > 1
            for group, own in ((train, parts), (dev, [Part("dev", corpus, Route(*self.direction(language)))])):
                for part in own:
                    tag = part.route.target if has_several_targets else language if self.is_multilingual else None
                    name = f"{part.name}-{language}" if self.is_multilingual else part.name
                    group.append(replace(part, name=name, route=part.route._replace(tag=tag)))
        # The route in which it is scored comes first.
        scored = [part.route for part in dev]
        return TrainingData(sorted(train, key=lambda part: part.route not in scored), dev)

    def tuning(self, parent: Model, mix: float) -> TrainingData:
        data, tags = self.training(is_tuning=True), {route.tag for route in parent.routes}

        def retagged(part: Part) -> Part:
            known = parent.route_for(part.route)
            tag = known.tag if known else part.route.tag if tags == {None} else part.route.tag or part.route.target
            if tag not in tags and not (len(tags) == 1 and part.route.tag is None and not known):
                raise self._definition.refusal(f"its parent has no token for the direction {part.route.direction}.")
            return replace(part, route=part.route._replace(tag=tag if tag in tags else next(iter(tags))))

        if mix and not parent.data:
            raise self._definition.refusal(
                "finetune.mix needs the parent's training data, which only a system trained in this recipe has. "
                "List that data under data.train, with a weight."
            )
        old = [replace(part, name=f"parent-{part.name}", mixed_in=True) for part in parent.data if mix]
        return TrainingData([*map(retagged, data.train), *old], list(map(retagged, data.dev)))

    def lm_text(self) -> Step:
        direction, train = self.direction(None), self._all.values("speech", "train").get("", [])
        if "lm_text" in self._recipe.data:
            return self._catalog.read(self._recipe.required("lm_text"), "text", "lm", None, direction)
        if train and not self._definition.data.train and self._catalog.has_part(train[0], "text", "lm", direction):
            return self._catalog.read(train[:1], "text", "lm", None, direction)
        return self.training().train[0].corpus
