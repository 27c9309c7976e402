"""What a run says about the models that it keeps from before an upgrade."""

import shlex
from collections import defaultdict
from dataclasses import dataclass

from orchestrator.engine.keeping import Keeper
from orchestrator.experiments.plan import Plan
from orchestrator.messages import some


@dataclass(frozen=True)
class Outdated:
    warning: str | None  # for the terminal, with the command that retrains
    notes: list[str]  # for the run's results
    by_step: dict[str, str]  # for the results of each system that uses the training with this key


def find_outdated(keeper: Keeper, plan: Plan, command: str) -> Outdated:
    changes = {step.key: " ".join(each) for step, each in keeper.changes(plan.steps()).items()}
    if not changes:
        return Outdated(None, [], {})
    trainings = {name: steps for name, steps in plan.trainings.items() if steps}
    systems = defaultdict(list)
    for name, steps in trainings.items():
        for change in dict.fromkeys(changes[step.key] for step in steps if step.key in changes):
            systems[change].append(name)
    notes = [
        f"Kept from before an upgrade: {some(names)}. Changed since: {change}" for change, names in systems.items()
    ]
    outdated = list(dict.fromkeys(name for names in systems.values() for name in names))
    patterns = ["*"] if len(outdated) == len(trainings) > 1 else outdated
    retrain = shlex.join(word for pattern in patterns for word in ("--retrain", pattern))
    warning = "\n".join([*notes, f"To train anew (the earlier models stay): {command} {retrain}"])
    by_step = {
        key: f"It uses a model from before an upgrade. Changed since: {change}" for key, change in changes.items()
    }
    return Outdated(warning, notes, by_step)
