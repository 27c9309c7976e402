"""Runs a metric's own program. Each has pins that clash with ours, and so an environment of its own."""

import os
import subprocess

from orchestrator.errors import OrchestratorError


def run_program(environment: str, program: str, *arguments: object) -> str:
    """What it prints. The environment is built if this is its first use."""
    from orchestrator.toolkits import runtime

    command = [str(runtime.ensure_environment(environment) / "bin" / program), *map(str, arguments)]
    # Lightning would take a Slurm job's variables for orders, and the models were fetched beforehand.
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM_", "PYTHONPATH"))}
    variables |= {"PYTHONUTF8": "1", "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(command, env=variables, capture_output=True, encoding="utf-8")
    if done.returncode == -9:
        raise OrchestratorError(f"{program} was killed, as happens when memory runs out. In a run, try fewer --jobs.")
    if done.returncode:
        raise OrchestratorError(f"{program} failed: {' '.join(done.stderr.splitlines()[-1:])[:500]}")
    return done.stdout
