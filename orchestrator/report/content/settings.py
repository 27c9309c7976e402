"""Each system's settings as it trained with them, and where it came from."""

import shlex
from dataclasses import dataclass
from typing import Any

from orchestrator.messages import duration
from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.content.study import setting_text
from orchestrator.report.wording import direction_name, listed, metric_name, names
from orchestrator.scoring.records import GOLD, SystemRecord, TrainingRecord
from orchestrator.specs.base import flattened, merged, nested
from orchestrator.specs.yaml_files import dump_yaml


@dataclass(frozen=True)
class Card:
    name: str
    summary: str
    facts: list[str]  # sentences, in which backticks mark a system's name
    settings: str  # YAML
    command: str  # for this system alone


def settings_in_force(system: SystemRecord) -> dict[str, Any]:
    """The spec, with the first training's values in place of those that were scaled to the data."""
    scaled = system.runs[0].trained_with if system.runs else {}
    return merged(system.spec or {}, nested({key: value for key, value in scaled.items() if value is not None}))


def _rounded(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else setting_text(value)


def _scaling(system: SystemRecord) -> list[str]:
    asked, in_force = flattened(system.spec or {}), flattened(settings_in_force(system))
    changes = [
        f"{key} {_rounded(value)}" + ("" if asked.get(key) is None else f" (the recipe has {_rounded(asked[key])})")
        for key, value in in_force.items()
        if value != asked.get(key)
    ]
    if not changes:
        return []
    estimate = " These were worked out from the learning curve." if system.runs[0].trained_with_is_estimate else ""
    return [f"Scaled to the data: {', '.join(changes)}.{estimate}"]


def _training(training: TrainingRecord) -> str:
    took = "" if training.training_seconds is None else f" for {duration(training.training_seconds)}"
    place = ", ".join(filter(None, [training.device, training.precision]))
    versions = ", ".join(f"{package} {version}" for package, version in training.versions.items())
    if training.seed is None and not (took or place):
        return "It takes a model that was trained before this run."
    text = "Its model" if training.seed is None else f"Seed {training.seed}"
    text += f" trained{took}" + (f" on {place}" if place else "")
    text += f", with {versions}." if versions else "."
    if training.chosen:
        steps = listed([f"{step:,}" for step in sorted(training.chosen)], most=10)
        text += f" The model is {'the mean of steps' if len(training.chosen) > 1 else 'step'} {steps}"
        text += f", chosen by {metric_name(training.chosen_by)} on dev." if training.chosen_by else "."
    if training.length_penalty is not None:
        text += f" The length penalty chosen on dev is {training.length_penalty:g}."
    return text


def _origin(system: SystemRecord, model: SystemRecord) -> list[str]:
    facts = [f"Its parent is `{system.parent}`."] if system.parent else []
    if system.started_from and system.started_from != system.parent and not model.hub_models:
        facts.append(f"It starts from {system.started_from}.")
    if system.choice and system.choice.chosen:
        facts.append(f"It stands for `{system.choice.chosen}`, the best on dev.")
    elif system.recognizer:
        heard = "the true transcript" if system.recognizer == GOLD else f"what `{system.recognizer}` heard"
        facts.append(f"`{system.translator}` translates {heard}.")
    elif system.parts:
        facts.append(f"It is made with {names(system.parts)}.")
    for hub in model.hub_models or system.hub_models:
        commit = f" at commit {hub.commit}" if hub.commit else ""
        facts.append(f"It uses {hub.id}{commit}" + (f", whose licence is {hub.licence}." if hub.licence else "."))
    return facts


def _settings(run: MeasuredRun, model: SystemRecord) -> dict[str, Any]:
    """A cascade's are those of its two parts."""
    parts = {"recognizer": model.recognizer, "translator": model.translator}
    of_parts = {role: settings_in_force(run.model(name)) for role, name in parts.items() if name in run.systems}
    shown = {**of_parts, "settings": settings_in_force(model), "data": [each.stored() for each in model.data]}
    return {key: value for key, value in shown.items() if value}


def cards(run: MeasuredRun) -> list[Card]:
    found = []
    for name, system in run.systems.items():
        if system.kind == "language":
            continue  # its whole model has the settings
        model = run.model(name)
        facts = [*_origin(system, model), *map(_training, model.runs), *_scaling(model), *model.notes]
        if not system.complete:
            facts.append("It is not finished yet.")
        summary, settings = f"{model.kind}, {direction_name(system.direction)}", _settings(run, model)
        command = run.record.command and f"{run.record.command} --only {shlex.quote(name)}"
        found.append(Card(name, summary, facts, dump_yaml(settings) if settings else "", command))
    return found
