"""Options and input that several commands share."""

import os
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import Any

import click

from orchestrator.inference.subtitles.rules import USUAL_RULES, SubtitleRules

PATH = click.Path(path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
PROFILE = click.Choice(["demo", "small", "thesis"])
FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)

workdir = click.option("--workdir", type=FOLDER, default="work", show_default=True, help="Where runs are kept.")
profile = click.option("--profile", type=PROFILE, default="demo", show_default=True, help="How big.")
settings = click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="Override the recipe, as in systems.lstm.dropout=0.2."
)
input_file = click.argument("file", type=FILE, default="-")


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


def input_name(file: Path) -> str:
    return "standard input" if str(file) == "-" else str(file)


def raw_batches(file: Path) -> Iterator[list[str]]:
    """The lines of a file or of standard input, as they arrive."""
    from orchestrator.text import lines

    return lines.raw_batches(sys.stdin.buffer, input_name(file)) if str(file) == "-" else lines.file_batches(file)


def print_lines(*lines: str) -> None:
    try:
        sys.stdout.write("".join(f"{line}\n" for line in lines))
        sys.stdout.flush()
    except BrokenPipeError:  # as with `| head`: the reader has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
