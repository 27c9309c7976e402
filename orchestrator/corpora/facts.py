"""What is known about a corpus without reading it: to a step that has it among its inputs, or to the planner."""

from typing import NamedTuple

from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job


class CorpusFacts(NamedTuple):
    lines: int = 0  # not given by a step that leaves several corpora
    aligned: bool = True  # only speech may have other segments than its text has


def has_text(corpus: Step, language: str) -> bool:
    """Speech may come without transcripts, or without translations."""
    if corpus.kind in ("read", "generate"):
        return language not in corpus.context.get("lacks", ())
    sources = [corpus.inputs[corpus.refines]] if corpus.refines else corpus.inputs.values()
    return any(has_text(each, language) for each in sources)


def facts_of(job: Job, name: str) -> CorpusFacts:
    result = job.result_of(name)
    return CorpusFacts(**{key: result[key] for key in CorpusFacts._fields if key in result})
