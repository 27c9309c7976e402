"""What a reader must know beside a run's scores. In these sentences, backticks mark a system's name."""

from orchestrator.collecting import grouped
from orchestrator.report import wording
from orchestrator.scoring.records import RunRecord


def run_warnings(record: RunRecord) -> list[str]:
    """What several steps said alike is said once, so that it does not crowd out the rest."""
    places: dict[str, list[str]] = {}
    for warning in record.warnings:
        place, colon, text = warning.partition(": ")
        places.setdefault(text if colon else warning, []).extend([place] if colon else [])
    return [f"{wording.listed(each)}: {text}" if each else text for text, each in places.items()]


def hub_warnings(record: RunRecord) -> list[str]:
    scored = {row.system for row in record.rows}
    shown = {name: system for name, system in record.systems.items() if name in scored and not system.candidate_of}
    users = grouped((model.id, name) for name, system in shown.items() for model in system.hub_models)
    return [
        f"{model} ({wording.names(systems)}) was trained elsewhere, so the report cannot know whether it saw the "
        "test set."
        for model, systems in users.items()
    ]


def absences(record: RunRecord) -> list[str]:
    """Which systems have no scores by design, and why."""
    return [
        f"{what}: {wording.names(systems)} ({reason})."
        for what, reasons in (("Left out", record.left_out), ("Not decided yet", record.undecided))
        for reason, systems in grouped((why.rstrip("."), system) for system, why in reasons.items()).items()
    ]
