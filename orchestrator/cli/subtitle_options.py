"""The options that `speech` and `translate` have for subtitles."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from orchestrator.inference.subtitles.rules import USUAL_RULES, SubtitleRules

retime = click.option("--retime", is_flag=True, help="Let subtitles use the free time around them, to stay readable.")


def subtitle_rules(command: Callable[..., None]) -> Callable[..., None]:
    """Three options, which the command gets as its one argument `rules`."""

    def option(name: str, default: float, text: str) -> Any:
        return click.option(name, default=default, show_default=True, metavar="N", help=f"For subtitles: {text}.")

    @option("--line-length", USUAL_RULES.line_length, "the most characters in a line")
    @option("--reading-speed", USUAL_RULES.reading_speed, "the most characters a second")
    @option("--min-gap", USUAL_RULES.min_gap, "the least seconds between two cues")
    @wraps(command)
    def with_rules(line_length: int, reading_speed: float, min_gap: float, **others: Any) -> None:
        command(rules=SubtitleRules(line_length, reading_speed, min_gap), **others)

    return with_rules
