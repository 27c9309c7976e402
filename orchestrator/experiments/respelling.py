"""The steps that notice where training text is spelled unlike the dev set, and that respell it."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orchestrator.corpora.corpus import SOURCE, TARGET, pairs_in, write_pairs
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.files import stored_lines
from orchestrator.text.direction import Direction
from orchestrator.text.spelling import differences, replacer

if TYPE_CHECKING:  # pydantic would slow the start of each scoring
    from orchestrator.specs.recipe import Recipe

_SAMPLED_LINES = 20_000


def _sample(job: Job, corpus: str, side: str) -> Iterator[str]:
    return islice(stored_lines(Path(corpus, side)), 0, None, 1 + job.result_of(corpus)["lines"] // _SAMPLED_LINES)


def _unlike_dev(job: Job, side: str) -> dict[str, str]:
    return differences(_sample(job, "train", side), _sample(job, "dev", side))


def _shown(replacements: dict[str, str]) -> str:
    """As a recipe would say it."""
    return json.dumps(replacements, ensure_ascii=False)


def respelled(recipe: "Recipe", train: Step, dev: Step | None, direction: Direction) -> Step:
    """Training text after the recipe's replacements. Both corpora go in `direction`; text alone is a source."""
    given = [recipe.replacements.get(language, {}) for language in direction]
    inputs = {"train": train} | ({"dev": dev} if dev and recipe.spell_like_dev else {})
    if not (any(given) or "dev" in inputs):
        return train
    settings, size = {"replacements": given, "direction": direction}, train.disk_bytes
    return Step("respell", train.label, "prepare", respell, settings, inputs, disk_bytes=size, cost=size)


def respell(job: Job) -> dict[str, Any]:
    found = [_unlike_dev(job, side) if "dev" in job.inputs else {} for side in (SOURCE, TARGET)]
    source, target = (replacer(own | given) for own, given in zip(found, job.settings["replacements"], strict=True))
    lines = write_pairs(
        pair._replace(source=source(pair.source), target=target(pair.target)) for pair in pairs_in("train")
    )
    notes = [
        f"its '{language}' text is respelled like the dev set, with the replacements {_shown(own)}."
        for language, own in zip(job.settings["direction"], found, strict=True)
        if own
    ]
    return {"lines": lines, "notes": notes}


def check_spelling(job: Job) -> dict[str, Any]:
    warnings = [
        f"the dev set writes '{language}' unlike the training text, so a model learns marks that dev lacks. "
        f"Set spell_like_dev: true, or replacements: {{{language}: {_shown(found)}}}."
        for language, side in zip(job.context["direction"], (SOURCE, TARGET), strict=True)
        if (found := _unlike_dev(job, side))
    ]
    return {"warnings": warnings}


def spelling_check(train: Step, dev: Step, direction: Direction) -> Step:
    inputs = {"train": train, "dev": dev}
    return Step("check-spelling", train.label, "prepare", check_spelling, {}, inputs, {"direction": direction})
