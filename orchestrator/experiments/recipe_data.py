"""The recipe's own corpora, read once for each direction in which a system wants them."""

from dataclasses import dataclass
from functools import cache

from orchestrator.corpora.catalog import Catalog
from orchestrator.engine.step import Step
from orchestrator.specs.recipe import DataSets, DataValue, Recipe
from orchestrator.text.direction import Direction


@dataclass(frozen=True)
class Sets:
    """A recipe of trained systems needs neither train nor dev."""

    train: Step | None
    dev: Step | None
    tests: dict[str, Step]


class RecipeData:
    """`takes` is what the system that asks takes: text or speech."""

    def __init__(self, recipe: Recipe, catalog: Catalog) -> None:
        self.recipe, self.catalog = recipe, catalog
        catalog.recipe_direction = recipe.direction
        self.languages: list[str] = []
        if recipe.task == "translit":
            self.languages = catalog.languages(recipe.required("names")[0], recipe.fixed_language, recipe.languages)
        self.sets = cache(self._sets)
        self.speech_tests = cache(self._speech_tests)

    def kind(self, takes: str) -> str:
        return "names" if self.recipe.task == "translit" else "speech" if takes == "speech" else "parallel"

    def key(self, takes: str, part: str) -> str:
        """The recipe's key for train, dev or test."""
        if self.recipe.task == "speech-cascade":
            return f"{'asr' if takes == 'speech' else 'mt'}_{part}"
        return "names" if self.recipe.task == "translit" else part

    def values(self, takes: str, part: str) -> DataSets:
        return self.recipe.data.get(self.key(takes, part), {})

    def holds_out(self, takes: str, direction: Direction) -> bool:
        """Whether a dev or test set is a part of the training data."""
        train = self.values(takes, "train").get("", [])
        return bool(train) and any(
            not (self.recipe.task != "translit" and self.values(takes, part))
            and not self.catalog.has_part(train[0], self.kind(takes), part, direction)
            for part in ("dev", "test")
        )

    def _names(self, value: DataValue, direction: Direction, language: str) -> Sets:
        if self.recipe.clean_names:
            splits = self.catalog.splits_by_person(value, self.recipe.split_seed, language, direction)
        else:
            splits = self.catalog.splits("names", [value], None, None, self.recipe.split_seed, language, direction)
        return Sets(splits.train, splits.dev, splits.tests)

    def _sets(self, takes: str, direction: Direction, language: str | None) -> Sets:
        if language:
            return self._names(self.recipe.required("names")[0], direction, language)
        kind, (train, dev, tests) = self.kind(takes), (self.values(takes, part) for part in ("train", "dev", "test"))
        if train:
            splits = self.catalog.splits(kind, train[""], dev, tests, self.recipe.split_seed, None, direction)
            return Sets(splits.train, splits.dev, splits.tests)
        if takes == "speech" and not tests:
            tests = self.recipe.data.get("test", {})
        read_dev = self.catalog.test_sets(kind, dev, direction, "dev").get("dev")
        return Sets(None, read_dev, self.catalog.test_sets(kind, tests, direction))

    def _speech_tests(self, direction: Direction) -> dict[str, Step]:
        """What a cascade is scored on."""
        given = self.recipe.data.get("test")
        return (
            self.catalog.test_sets("speech", given, direction) if given else self.sets("speech", direction, None).tests
        )
