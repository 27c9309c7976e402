"""Which segments of an ELAN or Praat file get a draft."""

from bisect import bisect_right
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import median
from typing import NamedTuple

from orchestrator.corpora.speech.annotations import AnnotatedFile, Annotation, Tier, read_annotated
from orchestrator.corpora.speech.tiers import listed
from orchestrator.errors import OrchestratorError

_LONGEST_UTTERANCE = 30  # seconds
_PAUSES = {"silent", "sil", "sp", "<p:>", "(pause)"}  # as Praat and forced aligners label them


class Segments(NamedTuple):
    file: AnnotatedFile
    found: list[tuple[Tier, Annotation]]  # in the order of their starts


def _segments(tier: Tier, with_unlabelled: bool = False) -> list[Annotation]:
    """Praat fills a tier with intervals. One without a label is a pause, another's turn, or not yet transcribed."""
    found = [each for each in tier.annotations if each.start < each.end and each.text.lower() not in _PAUSES]
    marked = [each for each in found if each.id or each.text]
    if marked and not with_unlabelled:
        return marked
    unmarked = (each for each in found if not (each.id or each.text) and len(tier.annotations) > 1)
    return sorted([*marked, *(each for each in unmarked if each.end - each.start <= _LONGEST_UTTERANCE)])


def _lies_within(tier: Tier, other: Tier) -> bool:
    """Whether most of a tier's segments are those of the other, or parts of them."""
    if tier.speaker and other.speaker and tier.speaker != other.speaker:
        return False
    edges = sorted(time for each in _segments(other) for time in each[:2])
    inside = [bisect_right(edges, (each.start + each.end) / 2) % 2 for each in _segments(tier)]
    return 2 * sum(inside) > len(inside)


def _utterance_tiers(file: AnnotatedFile) -> list[Tier]:
    """One tier for each speaker: that of the sentences, and not of their words, their sounds or the whole story."""
    filled = [tier for tier in file.tiers if _segments(tier)]
    lengths = {tier: median(each.end - each.start for each in _segments(tier)) for tier in filled}
    usual = [tier for tier in filled if lengths[tier] <= _LONGEST_UTTERANCE] or filled
    chosen: list[Tier] = []
    for tier in sorted(usual, key=lambda tier: (len(tier.lineage()), -lengths[tier])):
        if tier.parent not in usual and not any(_lies_within(tier, other) for other in chosen):
            chosen.append(tier)
    return chosen


def read_segments(path: Path, patterns: Sequence[str]) -> Segments:
    """Those of the tiers whose names match a pattern or, without any, of the tiers that hold utterances."""
    file, tiers = read_annotated(path), list[Tier]()
    for pattern in patterns:
        named = [tier for tier in file.tiers if tier.name == pattern or fnmatchcase(tier.name.lower(), pattern.lower())]
        if not named:
            raise OrchestratorError(f"{path}: no tier with segments matches '{pattern}'. {listed(file)}")
        tiers += [tier for tier in named if tier not in tiers]
    tiers = tiers or _utterance_tiers(file)
    found = [(tier, each) for tier in tiers for each in _segments(tier, with_unlabelled=len(tiers) == 1)]
    if not found:
        raise OrchestratorError(f"{path}: has no segments to draft. Give its recording instead, to have them found.")
    return Segments(file, sorted(found, key=lambda both: both[1].start))
