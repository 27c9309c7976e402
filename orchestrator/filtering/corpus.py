"""`orchestrator filter`: from a user's files to a user's folder."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from orchestrator.corpora.corpus import Pair
from orchestrator.corpora.decisions import DECISIONS, DecisionLog, Filtered
from orchestrator.corpora.formats import parallel
from orchestrator.errors import OrchestratorError
from orchestrator.files import create_text, output_file, plain_name
from orchestrator.filtering.repair import repaired
from orchestrator.filtering.sieve import Sieve
from orchestrator.messages import log
from orchestrator.text.direction import Direction
from orchestrator.text.lines import raw_lines
from orchestrator.text.matching import line_key


def _pairs(files: list[Path], direction: Direction, warnings: list[str]) -> Iterator[Pair]:
    # Raw lines, since mojibake is made of characters that are otherwise removed as invisible.
    return (entry.pair for entry in parallel.read_entries(files, direction, False, warnings, raw_lines))


def _excluded_lines(path: Path, direction: Direction) -> Iterator[str]:
    """Of a corpus with all its references, or of a text in one language."""
    try:
        files = parallel.find_files(path, direction, "test")
    except OrchestratorError:
        if not path.is_file():
            raise
        files = [path]
    if len(files) == 1 and parallel.is_plain_text(files[0], direction):
        return raw_lines(files[0])
    entries = parallel.read_entries(files, direction, False, [], raw_lines)
    return (line for entry in entries for line in (*entry.pair[:2], *entry.references))


def _held_out_sets(path: Path, direction: Direction) -> list[Path]:
    """A folder with train, dev and test in it stands for the last two."""
    return [found for part in ("dev", "test") if (found := parallel.part_path(path, part, direction))] or [path]


def _with_bar(pairs: Iterable[Pair], doing: str, total: int | None = None) -> Iterable[Pair]:
    is_shown = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
    return tqdm(pairs, doing, total, leave=False, unit=" pairs", unit_scale=True, disable=not is_shown)


def filter_corpus(
    corpus: str | Path, *, source: str, target: str, out: str | Path, exclude: str | Path | Sequence[str | Path] = ()
) -> Filtered:
    """Do what `orchestrator filter` does: write kept.SOURCE, kept.TARGET and decisions.tsv into the folder `out`."""
    direction = Direction(plain_name(source, "The language"), plain_name(target, "The language"))
    if source.casefold() == target.casefold():
        raise OrchestratorError(f"Both sides are '{source}'. Give source and target different codes.")
    files = parallel.find_files(Path(corpus), direction, "train")
    outputs = [Path(out, name) for name in (f"kept.{source}", f"kept.{target}", DECISIONS)]
    if any(path.exists() and path.samefile(file) for path in outputs for file in files):
        raise OrchestratorError(f"{corpus} would be replaced by its cleaned copy. Choose another folder than {out}.")
    others = [exclude] if isinstance(exclude, str | Path) else exclude
    sets = [each for path in others for each in _held_out_sets(Path(path), direction)]
    excluded = {line_key(repaired(line, False)) for path in sets for line in _excluded_lines(path, direction)}
    Path(out).mkdir(parents=True, exist_ok=True)
    warnings: list[str] = []
    sieve = Sieve(_with_bar(_pairs(files, direction, warnings), "Reading"))
    if not sieve.count:
        raise OrchestratorError(f"{files[0]}: holds no pairs.")
    if parallel.looks_swapped(sieve.sample[:1000], direction):
        warnings.append(
            f"{files[0]}: most pairs look swapped. The source must be '{source}', and the target '{target}'."
        )
    with ExitStack() as stack:
        drafts = [stack.enter_context(output_file(path)) for path in outputs]
        sources, targets, table = (stack.enter_context(create_text(draft)) for draft in drafts)
        decided = DecisionLog(table)
        pairs = _with_bar(_pairs(files, direction, []), "Filtering", sieve.count)
        for decision in sieve.decisions(pairs, excluded - {""}):
            if decided.add(decision):
                sources.write(f"{decision.source}\n")
                targets.write(f"{decision.target}\n")
    for warning in warnings:
        log.warning(warning)
    return decided.summary
