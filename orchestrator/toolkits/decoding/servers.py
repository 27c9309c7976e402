"""Starts a toolkit's launcher as a server that decodes."""

import tempfile
from pathlib import Path
from typing import Any

from orchestrator.engine.worker import Job
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.toolkits import runtime
from orchestrator.toolkits.launch import Launched


def decoding_server(
    toolkit: str, config: dict[str, Any], folder: Path, gpus: int, job: Job | None, warm_up: Any, *options: str
) -> Launched:
    """The config's paths are relative to folder. Only a step's own folder is written to.

    warm_up is a first request, so that a bad model fails now.
    """
    if job is None:
        runtime.ensure()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path("decode.yaml") if job else Path(scratch, "decode.yaml")
        path.write_text(dump_yaml(config), encoding="utf-8")
        server = Launched(toolkit, ["decode", str(path), f"--gpus={gpus}", *options], job, folder)
        server.ask(warm_up)
    return server
