"""Plans the decoding and scoring of one system's models, on dev or on its test sets."""

from typing import NamedTuple

from orchestrator.engine.step import Step
from orchestrator.experiments.data.system_data import ScoredSet
from orchestrator.experiments.evaluation import Scored, score_step
from orchestrator.experiments.means import mean_step
from orchestrator.experiments.planning.metrics import RecipeMetrics
from orchestrator.experiments.planning.setups import SystemSetup
from orchestrator.experiments.respelling import spelling_check
from orchestrator.specs.routes import SPEECH_TRANSLATION, TRANSLATION, Route
from orchestrator.systems.decoding import ModelInput, outputs_of
from orchestrator.systems.kind import Model, Output, Seed, with_seed


class ScoreKey(NamedTuple):
    prefix: str | None  # None also for all of a joint model's directions together
    split: str
    seed: Seed


ScoreSteps = dict[ScoreKey, Step]


def _outputs(label: str, model: Model, sets: list[ScoredSet], is_joint: bool) -> dict[ScoredSet, Output]:
    named = {f"{each.prefix}.{each.split}" if is_joint else each.split: each for each in sets}
    inputs = {
        name: ModelInput(each.split, each.corpus, route)
        for name, each in named.items()
        if (route := model.route_for(each.route))
    }
    return {named[name]: output for name, output in outputs_of(label, model, inputs).items()}


def trained_on(model: Model, route: Route) -> dict[str, Step]:
    """For score_step: the real corpus in which a report counts words."""
    real = [part.corpus for part in model.data if not part.synthetic and part.route.direction == route.direction]
    return {"train": model.steps["model"].as_read(real[0])} if real else {}


def score_steps(setup: SystemSetup, metrics: RecipeMetrics, on_dev: bool, of_parents: bool = False) -> ScoreSteps:
    """Dev and the test sets are decoded apart, so that a choice on dev depends on no test set."""
    sets, steps = [each for each in setup.data.scored if (each.split == "dev") == on_dev], {}
    name, is_joint = f"{setup.name} parent" if of_parents else setup.name, setup.definition.is_joint
    for seed, model in (setup.parents if of_parents else setup.models).items():
        usable = [each for each in sets if not of_parents or setup.kind.can_decode(model, each.route)]
        outputs, style = _outputs(setup.label(seed, name), model, usable, is_joint), setup.kind.target_style(model.spec)
        for each, output in outputs.items():
            more = trained_on(model, each.route) if each.route.purpose.writes_sentences and not on_dev else {}
            if each.route.purpose is SPEECH_TRANSLATION:
                more["recognition"] = output.step
            label = f"{each.prefix}/{name} {each.split}" if is_joint else f"{name} {each.split}"
            steps[ScoreKey(each.prefix, each.split, seed)] = score_step(
                label, metrics.scoring(each.route, style), [Scored(output, each.corpus)], **more
            )
        for split in dict.fromkeys(each.split for each in outputs) if is_joint else ():
            label, own = f"{name} {split}", [each for each in outputs if each.split == split]
            if setup.route.purpose.pools_directions:
                pooled = [Scored(outputs[each], each.corpus) for each in own]
                scoring = metrics.scoring(setup.route, style, is_pooled=True)
                steps[ScoreKey(None, split, seed)] = score_step(label, scoring, pooled)
            elif len(own) == len(setup.routes):
                scores = [steps[ScoreKey(each.prefix, split, seed)] for each in own]
                steps[ScoreKey(None, split, seed)] = mean_step(label, scores)
    return steps


def spelling_checks(setup: SystemSetup) -> list[Step]:
    """Of each real training corpus of a translator, against its dev set."""
    model = with_seed(setup.models, None)
    return [
        spelling_check(model.steps["model"].as_read(part.corpus), each.corpus, each.route.direction)
        for each in setup.data.scored
        for part in model.data
        if each.split == "dev" and each.route.purpose is TRANSLATION
        if not part.synthetic and part.route.direction == each.route.direction
    ]
