"""Plans the decoding and scoring of one system's models, on dev or on its test sets."""

from typing import NamedTuple

from orchestrator.engine.step import Step
from orchestrator.experiments.building import Built
from orchestrator.experiments.evaluation import Scored, overlap_step, score_step
from orchestrator.experiments.metrics import CANDIDATES_OF_A_NAME
from orchestrator.experiments.system_data import ScoredSet
from orchestrator.systems.decoding import TextInput, recognition_output, translation_outputs
from orchestrator.systems.kind import Model, Output, Seed
from orchestrator.systems.table import kind_of


class ScoreKey(NamedTuple):
    language: str | None  # of names; None also for all of a multilingual model's languages together
    split: str
    seed: Seed


def _outputs(built: Built, label: str, model: Model, sets: list[ScoredSet]) -> dict[ScoredSet, Output]:
    kind = kind_of(model.spec)
    if kind.gives == "nothing":
        fixed = kind.fixed_outputs(model)
        return {each: fixed[each.split] for each in sets if each.split in fixed}
    if kind.takes == "speech":
        return {
            each: recognition_output(f"{label} {each.split}", model, each.corpus, each.direction.source)
            for each in sets
        }
    named = {f"{each.language}.{each.split}" if built.data.is_multilingual else each.split: each for each in sets}
    inputs = {
        name: TextInput(each.corpus, route)
        for name, each in named.items()
        if (route := model.route_for(each.direction))
    }
    splits, n_best = (
        " ".join(dict.fromkeys(each.split for each in sets)),
        CANDIDATES_OF_A_NAME if built.study.data.languages else 1,
    )
    outputs = translation_outputs(f"{label} {splits}", model, inputs, n_best) if inputs else {}
    return {named[name]: output for name, output in outputs.items()}


def trained_on(model: Model) -> dict[str, Step]:
    """For score_step: the real corpus in which a report counts words."""
    real = [part.corpus for part in model.data if not part.synthetic and part.route == model.routes[0]]
    return {"train": model.steps["model"].as_read(real[0])} if real else {}


def score_steps(built: Built, on_dev: bool, models: dict[Seed, Model] | None = None) -> dict[ScoreKey, Step]:
    """Dev and the test sets are decoded apart, so that a choice on dev depends on no test set."""
    sets, steps = [each for each in built.data.scored if (each.split == "dev") == on_dev], {}
    name = built.name if models is None else f"{built.name} parent"
    for seed, model in (models or built.models).items():
        kind = kind_of(model.spec)
        outputs, style = (
            _outputs(built, built.label(seed).replace(built.name, name), model, sets),
            kind.target_style(model.spec),
        )
        for each, output in outputs.items():
            scoring = built.study.metrics.scoring(kind.takes, each.direction, style)
            more = trained_on(model) if scoring.checks_output and not on_dev else {}
            label = f"{each.language}/{name}" if built.data.is_multilingual else name
            steps[ScoreKey(each.language, each.split, seed)] = score_step(
                f"{label} {each.split}", scoring, [Scored(output, each.corpus)], **more
            )
        for split in dict.fromkeys(each.split for each in outputs) if built.data.is_multilingual else ():
            pooled = [Scored(output, each.corpus) for each, output in outputs.items() if each.split == split]
            steps[ScoreKey(None, split, seed)] = score_step(
                f"{name} {split}", built.study.metrics.scoring("text", None, style), pooled
            )
    return steps


def overlap_steps(built: Built, more: dict[str, Step] | None = None) -> list[Step]:
    """How much of its dev and test sets, or of `more`, each of the system's real training corpora holds."""
    model, steps = next(iter(built.models.values())), []
    for language in built.data.languages:
        direction = built.data.direction(language)
        sets = more or {each.split: each.corpus for each in built.data.scored if each.language == language}
        for part in model.data if sets else ():
            if not part.synthetic and part.route.direction == direction:
                train = model.steps["model"].as_read(part.corpus)
                label = language or (f"speech test against {train.label}" if more else train.label)
                steps.append(overlap_step(label, train, sets, direction, exact=language is not None))
    return steps
