"""Which of a file's sound tracks to use. Tracks are numbered from 1, and only sound tracks count."""

from collections.abc import Sequence
from typing import Any

from orchestrator.errors import OrchestratorError
from orchestrator.text.languages import same_language


def _is_marked(stream: Any, *marks: str) -> bool:
    from av.stream import Disposition

    return any(stream.disposition & Disposition[mark] for mark in marks)


def describe_track(streams: Sequence[Any], number: int) -> str:
    """Such as "2 (eng, default)"."""
    stream = streams[number - 1]
    facts = [fact for fact in (stream.language, stream.metadata.get("title")) if fact and fact != "und"]
    if _is_marked(stream, "default"):
        facts.append("default")
    return f"{number} ({', '.join(facts)})" if facts else str(number)


def choose_track(streams: Sequence[Any], asked: int | None, language: str | None, name: str) -> int:
    """The track asked for; or else one tagged with the language; or else the default one; or else the first."""
    numbers = range(1, len(streams) + 1)
    if not streams:
        raise OrchestratorError(f"{name}: has no sound track.")
    if asked is not None:
        if asked not in numbers:
            present = ", ".join(describe_track(streams, number) for number in numbers)
            raise OrchestratorError(f"{name}: has no sound track {asked}. It has: {present}.")
        return asked

    def merit(number: int) -> tuple[bool, bool, bool]:
        stream = streams[number - 1]
        tagged = bool(language and stream.language and same_language(stream.language, language))
        return tagged, _is_marked(stream, "default"), not _is_marked(stream, "comment", "visual_impaired")

    return max(numbers, key=merit)
