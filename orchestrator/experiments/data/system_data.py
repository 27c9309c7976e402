"""One system's data: its own where it has any, and otherwise the recipe's."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from orchestrator.corpora.facts import has_text
from orchestrator.corpora.overlap import exclude_step
from orchestrator.engine.step import Step
from orchestrator.experiments.data.guarded_sets import recipes_sets, sets_to_exclude
from orchestrator.experiments.data.heard import heard_step
from orchestrator.experiments.data.recipe_data import RecipeData
from orchestrator.experiments.data.synthetic import synthetic_steps
from orchestrator.experiments.plan import Synthetic
from orchestrator.experiments.respelling import respelled
from orchestrator.specs.directions import directed
from orchestrator.specs.own_data import TrainingItem
from orchestrator.specs.recipe import DataValue, data_sets
from orchestrator.specs.routes import RECOGNITION, TRANSLATION, TRANSLITERATION, Route
from orchestrator.systems.definitions.definition import Definition
from orchestrator.systems.kind import DataPart, LeftOut, Model, TrainingData
from orchestrator.text.languages import same_language

RECIPES_TRAIN, RECIPES_MONO = "data.train", "data.mono"  # as a path: the recipe's data of that key
# From an item's key, the name that it gives and a prefix to that system's model, and the route in which it is scored.
MakerFinder = Callable[[str, str, str | None], tuple[Model, Route]]


@dataclass(frozen=True)
class ScoredSet:
    split: str
    prefix: str | None
    corpus: Step
    route: Route


class SystemData:
    def __init__(self, recipe_data: RecipeData, definition: Definition, maker: MakerFinder) -> None:
        self._all, self._definition, self._maker = recipe_data, definition, maker
        self._recipe, self._catalog, self._routes = recipe_data.recipe, recipe_data.catalog, definition.routes
        self._where = f"system {definition.base}"
        self.synthetic: list[Synthetic] = []
        self._absent: dict[int, set[Route]] = defaultdict(set)  # by the number of an optional item

    def value(self, key: str, text: str, route: Route, prefix: str | None = None) -> DataValue:
        """A path that the system's setting `key` gives. LANG stands for the prefix, if one is given."""
        path = re.sub(r"(?<![A-Za-z])LANG(?![A-Za-z])", prefix, text) if prefix else text
        path = self._recipe.filled(path, self._all.direction(route))
        return DataValue(f"systems.{self._definition.base}.{key}", path, self._definition.settings.folders.get(key))

    def _own_sets(self, part: str, prefix: str | None) -> dict[str, Step]:
        route, sets = self._routes[prefix], {}
        for name, (value,) in data_sets(part, getattr(self._definition.data, part), self._where, None).items():
            own = self.value(f"data.{part}.{name}" if name else f"data.{part}", value.text, route)
            sets[name or part] = self._all.read(own, part, route, prefix)
        return sets

    def _dev(self, prefix: str | None) -> Step | None:
        if self._definition.data.dev:
            return self._own_sets("dev", prefix)["dev"]
        return self._all.sets(self._routes[prefix], prefix).dev

    def _tests(self, prefix: str | None) -> dict[str, Step]:
        if self._definition.data.test:
            return self._own_sets("test", prefix)
        return self._all.tests(self._routes[prefix], prefix)

    def _dev_and_tests(self, prefix: str | None) -> list[Step]:
        return [step for step in (self._dev(prefix), *self._tests(prefix).values()) if step]

    @cached_property
    def scored(self) -> list[ScoredSet]:
        found = []
        for prefix, route in self._routes.items():
            dev = self._dev(prefix)
            if dev is None and self._definition.data.train:
                dev = self._with_held_out(self._own_parts(prefix), route)[1]
            sets = ({"dev": dev} if dev else {}) | self._tests(prefix)
            found += [ScoredSet(split, prefix, corpus, route) for split, corpus in sets.items()]
        # A test set without translations stays, to be refused, since the user has asked for its scores.
        return [
            each
            for each in found
            if has_text(each.corpus, each.route.target)
            or (each.split != "dev" and each.route.purpose is not RECOGNITION)
        ]

    def _is_recipes_train(self, path: str, route: Route) -> bool:
        """Named by its path, the recipe's training data must still lose the lines that are held out from it."""

        def identity(value: DataValue) -> str | Path:
            return value.text if value.text in self._catalog.registry else value.path.resolve()

        recipes, own = (
            list(map(identity, self._all.train_values(route))),
            identity(self.value("data.train", path, route)),
        )
        if own in recipes and len(recipes) > 1 and self._all.holds_out(route):
            raise self._definition.refusal(
                f"the recipe's dev or test set is held out from {path}. Write {RECIPES_TRAIN} for what is left, "
                "or give the recipe data.dev and data.test."
            )
        return path == RECIPES_TRAIN or recipes == [own]

    def _corpus(self, item: TrainingItem, learnt: Route, route: Route, prefix: str | None) -> Step:
        """An item's pairs or text for the route `learnt`, read along `route` and spelled as the recipe says."""
        path, direction = item.path or item.text or "", self._all.direction(route)
        kind = route.purpose.corpus if item.path else "text"
        if item.text != RECIPES_MONO and self._is_recipes_train(path, route):
            self._recipe.required(self._recipe.keys(route).train)
            corpus = self._all.sets(route, prefix).train
            assert corpus
        else:
            own = self.value("data.train", path, learnt, prefix if item.text else None)
            values = self._all.given("mono", learnt)[""] if item.text == RECIPES_MONO else [own]
            if item.optional and not all(self._catalog.exists(value, kind, direction) for value in values):
                raise LeftOut(f"its optional data {path} is absent.")
            corpus = self._catalog.read(values, kind, "train", direction, prefix)
        if item.text and (other := self._all.text_languages.setdefault(corpus.key, route.source)) != route.source:
            raise self._definition.refusal(
                f"{path} would be taken for text in '{other}' and in '{route.source}'. Put {{target}} into its path."
            )
        if route.is_spoken:
            return corpus
        has_dev = self._recipe.spell_like_dev and route.purpose is TRANSLATION and self._recipe.own_way(direction)
        return respelled(self._recipe, corpus, self._all.sets(route, prefix).dev if has_dev else None, direction)

    def _text_language(self, text: str, route: Route) -> str | None:
        """As far as the text's name tells."""
        if text == RECIPES_MONO:
            return (self._recipe.own_way(route.direction) or self._recipe.direction).target
        suffixes = [suffix[1:] for suffix in Path(self.value("data.train", text, route).text).suffixes]
        return next((side for side in route.direction for suffix in suffixes if same_language(side, suffix)), None)

    def _generating_route(self, item: TrainingItem, model: Model, scored_in: Route, route: Route) -> Route:
        assert item.text
        ways = sorted([route.along(route.direction.reversed()), route], key=lambda way: way != scored_in)
        known, by = list(filter(None, map(model.route_for, ways))), item.translated_by
        if not known:
            raise self._definition.refusal(f"translated_by: {by} translates {scored_in}, which does not meet {route}.")
        language = self._text_language(item.text, route)
        if not (fitting := [each for each in known if language in (None, each.source)]):
            raise self._definition.refusal(
                f"translated_by: {item.text} is in '{language}', and {by} translates {known[0]}."
            )
        return fitting[0]

    def _generated(self, item: TrainingItem, route: Route, prefix: str | None) -> list[Step]:
        assert item.text and item.translated_by
        if route.is_spoken:
            raise self._definition.refusal("translated_by makes text, and a recognizer learns from speech.")
        if item.text == RECIPES_MONO and "mono" not in self._recipe.data:
            raise LeftOut("the recipe has no data.mono.")
        model, scored_in = self._maker("translated_by", item.translated_by, prefix)
        if scored_in.is_spoken:
            raise self._definition.refusal(f"translated_by: {item.translated_by} takes speech, not text.")
        way = self._generating_route(item, model, scored_in, route)
        text = self._corpus(item, route, way._replace(tag=None), prefix)
        held = self._dev_and_tests(prefix)
        shards = synthetic_steps(self._definition.name, item, model, way, text, way.direction != route.direction, held)
        self.synthetic.append(Synthetic(item.text, item.translated_by, shards))
        return shards

    def _heard(self, recognizer: str, route: Route, prefix: str | None) -> Step:
        model, scored_in = self._maker("transcribed_by", recognizer, prefix)
        if scored_in.purpose is not RECOGNITION:
            raise self._definition.refusal(f"transcribed_by: {recognizer} is no recognizer.")
        if route.is_spoken or route.direction != self._all.direction(scored_in):
            raise self._definition.refusal(
                f"transcribed_by makes text for a translator of {self._all.direction(scored_in)}."
            )
        speech = self._all.sets(scored_in, None).train
        if not (speech and has_text(speech, route.target)):
            raise LeftOut(f"the recipe has no training speech with translations in '{route.target}'.")
        sets = self._dev_and_tests(prefix) + recipes_sets(self._all, route, prefix)
        heard = heard_step(recognizer, model, scored_in, speech, sets_to_exclude(self._all, speech, sets))
        self.synthetic.append(Synthetic("data.asr_train", recognizer, [heard]))
        return heard

    def _item_parts(self, name: str, item: TrainingItem, route: Route, prefix: str | None) -> list[DataPart]:
        if item.transcribed_by:
            return [DataPart(name, self._heard(item.transcribed_by, route, prefix), route, item.weight, True)]
        if item.path:
            return [DataPart(name, self._corpus(item, route, route, prefix), route, item.weight)]
        shards = enumerate(self._generated(item, route, prefix), 1)
        return [DataPart(f"{name}.{count}", step, route, item.weight, True, item.tag) for count, step in shards]

    def _item_routes(self, item: TrainingItem) -> dict[str | None, Route]:
        """By prefix. An item that names its languages counts once, with the direction that it belongs to."""
        prefixes: dict[Route, str | None] = {}
        for prefix, own in self._routes.items():
            way = own.direction.reversed() if item.reverse else own.direction
            route = own.along(directed(way, item.source, item.target, self._where))
            if route not in prefixes or route == own:
                prefixes[route] = prefix
        return {prefix: route for route, prefix in prefixes.items()}

    def _own_parts(self, prefix: str | None) -> list[DataPart]:
        parts, own = [], self._routes[prefix]
        for number, item in enumerate(self._definition.data.train or [TrainingItem(path=RECIPES_TRAIN)], 1):
            if prefix not in (routes := self._item_routes(item)):
                continue
            try:
                parts += self._item_parts(f"train{number if number > 1 else ''}", item, routes[prefix], prefix)
            except LeftOut:
                self._absent[number].add(routes[prefix])
                if not item.optional or len(self._absent[number]) == len(routes):
                    raise
        if not any(part.route == own for part in parts):
            raise self._definition.refusal(f"none of its training data goes {own}. Set its source and target.")
        return parts

    def _with_held_out(self, parts: list[DataPart], route: Route) -> tuple[list[DataPart], Step | None]:
        """The parts with a dev set taken out of the route's first real one, and that set."""
        first = next((part for part in parts if not part.synthetic and part.route == route), None)
        if first is None:
            return parts, None
        train, dev = self._catalog.held_out(first.corpus, route.purpose.corpus, self._recipe.split_seed)
        return [replace(part, corpus=train) if part is first else part for part in parts], dev

    def _train_and_dev(self, prefix: str | None, is_tuning: bool) -> tuple[list[DataPart], DataPart]:
        parts, dev, data, route = (
            self._own_parts(prefix),
            self._dev(prefix),
            self._definition.data,
            self._routes[prefix],
        )
        paths = [item.path for item in data.train or [] if item.path]
        is_new_domain = is_tuning and paths and not data.dev and not self._is_recipes_train(paths[0], route)
        if dev is None or is_new_domain:
            parts, dev = self._with_held_out(parts, route)
        if dev is None:
            raise self._definition.refusal("it needs a dev set to choose its checkpoint on. Give data.dev.")
        return parts, DataPart("dev", dev, route)

    def _tagged_parts(self, is_tuning: bool) -> tuple[list[DataPart], list[DataPart]]:
        """Train and dev. A model that learns several targets, or the names of several languages, gets tags."""
        self.synthetic, is_joint = [], self._definition.is_joint
        found = {prefix: self._train_and_dev(prefix, is_tuning) for prefix in self._routes}
        has_several_targets = len({part.route.target for parts, _ in found.values() for part in parts}) > 1

        def tagged(part: DataPart, prefix: str | None) -> DataPart:
            tag = prefix if is_joint and part.route.purpose.tags_source else None
            route = part.route._replace(tag=part.route.target if has_several_targets else tag)
            return replace(part, name=f"{part.name}-{prefix}" if is_joint else part.name, route=route)

        train = [tagged(part, prefix) for prefix, (parts, _) in found.items() for part in parts]
        dev = [tagged(part, prefix) for prefix, (_, part) in found.items()]
        scored = [part.route for part in dev]
        return sorted(train, key=lambda part: part.route not in scored), dev

    @staticmethod
    def _with_parents_tag(part: DataPart, parent: Model, is_mixed: bool) -> DataPart:
        """A direction that is new to the parent gets a tag if the model must tell it from others."""
        route, tags = part.route, {each.tag for each in parent.routes}
        has_rival = is_mixed and not any(same_language(route.target, each.target) for each in parent.routes)
        if known := parent.route_for(route):
            tag = known.tag
        elif len(tags) == 1 and not (route.tag or has_rival):
            (tag,) = tags
        else:
            tag = route.tag or (
                route.source if all(each.tag == each.source for each in parent.routes) else route.target
            )
        return replace(part, route=route._replace(tag=tag))

    @cached_property
    def _guarded_sets(self) -> list[Step]:
        """Its own, and the recipe's, on which a child of its model or a cascade may be scored."""
        recipes = recipes_sets(self._all, self._definition.route, self._definition.prefix)
        return [each.corpus for each in self.scored] + recipes

    def _without_sets(self, corpus: Step, dev: list[DataPart], is_needed: bool = True) -> Step:
        sets = sets_to_exclude(self._all, corpus, self._guarded_sets + [part.corpus for part in dev])
        return exclude_step(corpus, sets, self._definition.route.purpose is TRANSLITERATION, is_needed)

    def training(self, parent: Model | None = None, mix: float = 0.0) -> TrainingData:
        """Every part that a model of this system learns from passes here: own, synthetic, and a parent's."""
        train, dev = self._tagged_parts(is_tuning=parent is not None)
        if parent:
            train, dev = ([self._with_parents_tag(part, parent, mix > 0) for part in parts] for parts in (train, dev))
        if parent and mix:
            if not parent.data:
                raise self._definition.refusal(
                    "finetune.mix needs the parent's training data, which only a system trained in this recipe has. "
                    "List that data under data.train, with a weight."
                )
            train += [replace(part, name=f"parent-{part.name}", mixed_in=True) for part in parent.data]
        train = [replace(part, corpus=self._without_sets(part.corpus, dev, len(train) == 1)) for part in train]
        return TrainingData(train, dev, mix, self._definition.data.temperature)

    def lm_text(self) -> Step:
        """The recognizer's own transcripts go by their clips, as they do for the recognizer."""
        route = self._definition.route
        direction, train = self._all.direction(route), self._all.train_values(route)
        if given := self._all.given(self._recipe.keys(route).lm_text, route):
            return self._without_sets(self._catalog.read(given[""], "text", "lm", direction), [])
        if train and not self._definition.data.train and self._catalog.has_part(train[0], "text", "lm", direction):
            return self._without_sets(self._catalog.read(train[:1], "text", "lm", direction), [])
        return self.training().train[0].corpus
