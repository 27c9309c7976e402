"""Screens as SRT or WebVTT.

pysubs2 is not used for this: it reads braces and backslashes in the text as styling.
"""

from orchestrator.inference.subtitles.files import Form, escaped, timestamp
from orchestrator.inference.subtitles.rules import Screen
from orchestrator.inference.subtitles.styling import directed


def subtitle_text(screens: list[Screen], form: Form, lang: str) -> str:
    """Without a final line end."""
    blocks = ["WEBVTT\n"] if form == "vtt" else []
    for number, screen in enumerate(screens, 1):
        times = f"{timestamp(screen.start, form)} --> {timestamp(screen.end, form)}"
        lines = [times, *(directed(escaped(line, form), lang, form) for line in screen.lines)]
        blocks.append("".join(f"{line}\n" for line in (lines if form == "vtt" else [str(number), *lines])))
    return "\n".join(blocks)
