"""The recipe's own corpora, read once for each route that wants them."""

from dataclasses import replace
from functools import cache

from orchestrator.corpora.catalog import Catalog, Splits
from orchestrator.engine.step import Step
from orchestrator.specs.recipe import DataSets, DataValue, Recipe
from orchestrator.specs.routes import RECOGNITION, SPEECH_TRANSLATION, Route
from orchestrator.text.direction import Direction


def with_languages(recipe: Recipe, catalog: Catalog) -> Recipe:
    """The recipe with all its directions. The languages of names are those that their corpus holds."""
    if "names" not in recipe.rules.data_keys:
        return recipe
    return recipe.ranging_over(catalog.languages(recipe.required("names")[0], recipe.fixed_language, recipe.languages))


class RecipeData:
    """A route comes with its prefix, since a corpus of names is read by the language that ranges."""

    def __init__(self, recipe: Recipe, catalog: Catalog) -> None:
        self.recipe, self.catalog = recipe, catalog
        catalog.recipe_directions, catalog.tiers = set(recipe.directions.values()), recipe.tiers
        self.text_languages: dict[str, str] = {}  # by the key of a step that reads text in one language
        self.sets = cache(self._sets)
        self.tests = cache(self._tests)

    def direction(self, route: Route) -> Direction:
        """In which its corpora are read. A recognizer shares them with the cascades, which need the translations."""
        return (
            Direction(route.source, self.recipe.direction.target) if route.purpose is RECOGNITION else route.direction
        )

    def given(self, key: str | None, route: Route) -> DataSets:
        """The recipe's data of that key, with the route's languages in its paths."""
        return {
            name: [replace(value, text=self.recipe.filled(value.text, self.direction(route))) for value in values]
            for name, values in self.recipe.data.get(key or "", {}).items()
        }

    def train_values(self, route: Route) -> list[DataValue]:
        return self.given(self.recipe.keys(route).train, route).get("", [])

    def read(self, value: DataValue, part: str, route: Route, prefix: str | None) -> Step:
        return self.catalog.read([value], route.purpose.corpus, part, self.direction(route), prefix)

    def holds_out(self, route: Route) -> bool:
        """Whether a dev or test set is a part of the training data."""
        train, keys = self.train_values(route), self.recipe.keys(route)
        return bool(train) and any(
            key not in self.recipe.data
            and not self.catalog.has_part(train[0], route.purpose.corpus, part, self.direction(route))
            for part, key in (("dev", keys.dev), ("test", keys.test))
        )

    def _sets(self, route: Route, prefix: str | None) -> Splits:
        # All routes of speech share one split, so that none is tested on what another has learnt.
        keys = self.recipe.rules.purposes[RECOGNITION if route.is_spoken else route.purpose]
        train, dev, tests = self.train_values(route), self.given(keys.dev, route), self.given(keys.test, route)
        kind, direction, seed = route.purpose.corpus, self.direction(route), self.recipe.split_seed
        if self.recipe.clean_names and kind == "names" and prefix:
            return self.catalog.splits_by_person(train[0], seed, direction, prefix)
        if train:
            return self.catalog.splits(kind, train, dev, tests, seed, direction, prefix)
        if route.is_spoken:
            tests = tests or self.given(self.recipe.rules.purposes[SPEECH_TRANSLATION].test, route)
        read_dev = self.catalog.test_sets(kind, dev, direction, "dev").get("dev")
        return Splits(None, read_dev, self.catalog.test_sets(kind, tests, direction))

    def _tests(self, route: Route, prefix: str | None) -> dict[str, Step]:
        """Speech translation has test sets of its own, or else those of recognition."""
        if route.purpose is SPEECH_TRANSLATION and (given := self.given(self.recipe.keys(route).test, route)):
            return self.catalog.test_sets(route.purpose.corpus, given, route.direction)
        return self.sets(route, prefix).tests
