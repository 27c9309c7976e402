"""From a recipe to its steps."""

from orchestrator.errors import OrchestratorError
from orchestrator.experiments.cascade import add_cascades
from orchestrator.experiments.plan import Plan, Planning
from orchestrator.experiments.study import Study
from orchestrator.specs.recipe import for_language


def _left_out_notes(plan: Plan) -> list[str]:
    return [f"{name} is left out: {reason}" for name, reason in plan.left_out.items()]


def make_plan(planning: Planning) -> Plan:
    study, recipe = Study(planning), planning.recipe
    plan = study.plan
    study.add_systems()
    if recipe.task == "speech-cascade" and planning.with_tests:
        add_cascades(study)
    for language in study.data.languages:
        sets = study.data.sets("text", for_language(recipe.direction, language), language)
        assert sets.train and sets.dev
        plan.names[language] = {"train": sets.train, "dev": sets.dev} | sets.tests
    if not any(system.targets for system in plan.systems.values()):
        why = _left_out_notes(plan) or ["Give data.test, or data.dev with --no-test."]
        raise OrchestratorError(f"The recipe has nothing to score. {' '.join(why)}")
    for system in plan.systems.values():
        # The sizes of a language's sets are reported also beside a system that does not train.
        if system.language in plan.names and system.targets and not system.models:
            system.targets.append(plan.names[system.language]["train"])
    plan.choose_by = study.metrics.choosing("text")
    return plan
