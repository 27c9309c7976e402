"""Moved to orchestrator.thesis.published."""

from orchestrator.thesis.published import names

__all__ = ["names"]
