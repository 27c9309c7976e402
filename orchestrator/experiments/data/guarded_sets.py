"""Which dev and test sets are kept out of a training corpus."""

from contextlib import suppress

from orchestrator.engine.step import Step
from orchestrator.errors import OrchestratorError
from orchestrator.experiments.data.recipe_data import RecipeData
from orchestrator.specs.routes import SPEECH_TRANSLATION, Route

Published = set[tuple[str, str]]  # parts of registered corpora, each with its corpus's name


def _published(data: RecipeData, corpus: Step) -> Published | None:
    """What a corpus consists of, unless some of it is the user's, is made by a model, or is split by us."""
    if corpus.kind in ("read", "generate"):
        name = corpus.context["name"]
        return {(name, corpus.context["part"])} if name in data.catalog.registry else None
    if corpus.refines or corpus.kind == "respell":
        return _published(data, corpus.inputs[corpus.refines or "train"])
    if corpus.kind != "select" or corpus.settings["held_out"]:
        return None
    if "by_person" in corpus.settings and corpus.settings.get("own_parts") != ["dev", "test"]:
        return None
    members = [_published(data, each) for each in corpus.inputs.values()]
    return {part for each in members for part in each or ()} if all(members) else None


def sets_to_exclude(data: RecipeData, corpus: Step, sets: list[Step]) -> list[Step]:
    """A published training set stays whole beside published sets, so that its scores compare with other people's."""
    if data.recipe.keep_overlap:
        return []
    own = _published(data, corpus)
    return [each for each in sets if not (own and (theirs := _published(data, each)) and own.isdisjoint(theirs))]


def recipes_sets(data: RecipeData, route: Route, prefix: str | None) -> list[Step]:
    """The recipe's dev and test sets for systems of this purpose: those of the prefix, or else of all directions."""
    sets: list[Step | None] = []
    for own, direction in data.recipe.directions.items():
        if prefix in (None, own):
            with suppress(OrchestratorError):  # a system that is scored on these sets reports their faults
                sets += [data.sets(route.along(direction), own).dev, *data.tests(route.along(direction), own).values()]
    if SPEECH_TRANSLATION in data.recipe.rules.purposes:
        cascades = Route(*data.recipe.direction, None, "speech")
        with suppress(OrchestratorError):
            dev, tests = data.sets(cascades, None).dev, list(data.tests(cascades, None).values())
            # Nobody must fetch a published corpus of speech to train only a recognizer, or only for its dev set.
            optional, needed = ([dev, *tests], []) if route.is_spoken else ([dev], tests)
            sets += [each for each in optional if each and not _published(data, each)] + needed
    return list(filter(None, sets))
