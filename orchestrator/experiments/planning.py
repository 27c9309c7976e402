"""From a recipe to its steps."""

from orchestrator.experiments import cascade, translation, translit
from orchestrator.experiments.plan import Plan, Planning
from orchestrator.specs.systems import TransformerSpec
from orchestrator.toolkits import opennmt
from orchestrator.toolkits.portability import export_obstacle

_PLANNERS = {"translit": translit.plan, "translation": translation.plan, "speech-cascade": cascade.plan}


def make_plan(planning: Planning) -> Plan:
    plan = _PLANNERS[planning.recipe.task](planning)
    for name, system in plan.systems.items():
        warnings = plan.warnings.setdefault(name, [])
        if isinstance(system.spec, TransformerSpec) and (obstacle := opennmt.conversion_obstacle(system.spec)):
            warnings.append(
                f"{name}: {obstacle} blocks export to CTranslate2. The model will need the runtime, and be slower."
            )
        if obstacle := export_obstacle(system.spec):
            warnings.append(f"{name} will not be exportable: {obstacle}")
    return plan
