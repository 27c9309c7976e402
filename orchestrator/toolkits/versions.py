"""The versions that decide what a toolkit's step produces."""

from orchestrator.toolkits.runtime import pinned


def toolkit_versions(*packages: str) -> dict[str, str]:
    return {package: pinned(package) for package in (*packages, "torch")}
