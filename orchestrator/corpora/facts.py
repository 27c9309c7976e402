"""What a step knows about a corpus among its inputs, without reading it."""

from typing import NamedTuple

from orchestrator.engine.worker import Job


class CorpusFacts(NamedTuple):
    lines: int = 0  # not given by a step that leaves several corpora
    aligned: bool = True  # only speech may have other segments than its text has


def facts_of(job: Job, name: str) -> CorpusFacts:
    result = job.result_of(name)
    return CorpusFacts(**{key: result[key] for key in CorpusFacts._fields if key in result})
