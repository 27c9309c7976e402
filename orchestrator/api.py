"""`run`, for Python programs."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from orchestrator.errors import OrchestratorError
from orchestrator.experiments.runner import Run, RunOptions
from orchestrator.scoring.results import RESULTS_FILE, Results


def run(
    recipe: str | Path,
    *,
    profile: str = "demo",
    settings: Mapping[str, Any] | None = None,
    only: str | Sequence[str] = (),
    name: str | None = None,
    workdir: str | Path = "work",
    data_dir: str | Path | None = None,
    jobs: int | None = None,
    gpus: Sequence[int] | None = None,
    cluster: str | Path | None = None,
    retrain: str | Sequence[str] = (),
    no_test: bool = False,
    download_only: bool = False,
) -> Results:
    """Do what `orchestrator run` does. settings maps the dotted keys of --set to Python values.

    With download_only, the results have no rows and are not written.
    """
    options = RunOptions(
        recipe=str(recipe),
        profile=profile,
        settings=[
            f"{key}={json.dumps(value, default=str, ensure_ascii=False)}" for key, value in (settings or {}).items()
        ],
        only=[only] if isinstance(only, str) else only,
        name=name,
        workdir=Path(workdir),
        data_dir=Path(data_dir) if data_dir else None,
        jobs=jobs,
        gpus=None if gpus is None else ",".join(map(str, gpus)),
        cluster=Path(cluster) if cluster else None,
        retrain=[retrain] if isinstance(retrain, str) else retrain,
        no_test=no_test,
    )
    planned = Run(options)
    if download_only:
        planned.download()
        return Results(
            planned.name, planned.recipe.name, profile, planned.store.results / planned.name / RESULTS_FILE, [], {}
        )
    results, problem = planned.execute()
    if problem:
        raise OrchestratorError(problem)
    return results
