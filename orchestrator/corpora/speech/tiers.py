"""Which tiers of annotated files are the transcripts and the translations, and the utterances that they give."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

from orchestrator.corpora.corpus import Pair
from orchestrator.corpora.speech.annotations import AnnotatedFile, Annotation, Tier, read_annotated
from orchestrator.corpora.speech.segments import Segment, SpeechSet
from orchestrator.errors import OrchestratorError
from orchestrator.messages import some
from orchestrator.text.direction import Direction
from orchestrator.text.languages import likely_language, same_language

# Each is matched against the words of a tier's name.
_TRANSLATION = re.compile(r"ft[a-z]?|free|transl\w*|tradu\w+|übersetzung")
_TRANSCRIPT = re.compile(r"tx|txt|text|trs|trans[ck]ri\w+|orth\w*|(phrase|sentence|utterance)s?|speech")
_NO_SENTENCES = re.compile(r"ref|id|segnum|title|nt|notes?|comments?|gloss(es)?|pos|(word|phone|morph(eme)?)s?")


class TimedPair(NamedTuple):
    start: float
    end: float
    pair: Pair


def _filled(tier: Tier) -> list[Annotation]:
    """The annotations with text. Words that share their sentence's times are joined."""
    spans = groupby((each for each in tier.annotations if each.text), key=lambda each: (each.start, each.end))
    return [Annotation(*span, " ".join(each.text for each in group)) for span, group in spans]


def _meeting(annotations: list[Annotation], others: list[Annotation]) -> Iterator[list[int]]:
    """For each annotation, the others that share over half of the shorter one's time. others are sorted by start."""
    starts, ends = [each.start for each in others], list(accumulate((each.end for each in others), max))
    for start, end, *_ in annotations:
        near = range(bisect_right(ends, start), bisect_left(starts, end))
        yield [
            index
            for index in near
            if 2 * (min(end, others[index].end) - max(start, starts[index]))
            > min(end - start, others[index].end - starts[index])
        ]


def _say_the_same(one: Tier, other: Tier) -> bool:
    if one.speaker and other.speaker and one.speaker != other.speaker:
        return False
    if one.lineage()[-1] is other.lineage()[-1]:
        return True
    fewer, more = sorted((_filled(one), _filled(other)), key=len)
    return 2 * sum(map(bool, _meeting(fewer, more))) > len(fewer)


def listed(file: AnnotatedFile) -> str:
    """A sentence on the file's tiers, for a message."""

    def described(tier: Tier) -> str:
        texts = _filled(tier)
        facts = [tier.speaker, tier.language, f"{len(texts)} like '{texts[0].text[:30]}'" if texts else "empty"]
        return f"'{tier.name}' ({', '.join(filter(None, facts))})"

    return f"Its tiers are {some([described(tier) for tier in file.tiers], 30) or 'all empty'}."


def _unclear(file: AnnotatedFile, problem: str, code: str) -> OrchestratorError:
    advice = f"Name the right ones in the recipe, as in data.tiers: {{{code}: NAME}}, where * stands for any text."
    return OrchestratorError(f"{file.path}: {problem} {listed(file)} {advice}")


def _words(tier: Tier) -> list[str]:
    return [word.lower() for word in re.findall(r"[^\W\d_]+", tier.name.partition("@")[0]) if word != tier.speaker]


def _is_analysis(tier: Tier) -> bool:
    """Whether it plainly holds something else than sentences, such as glosses or notes."""
    return any(map(_NO_SENTENCES.fullmatch, _words(tier))) or any(each.subdivides for each in tier.lineage())


def _evidence(tier: Tier, code: str, side: str) -> tuple[bool, bool]:
    """Whether the tier is said to be in the language, and whether it has a usual name for the side."""
    words = _words(tier)
    is_translation = any(map(_TRANSLATION.fullmatch, words))
    is_usual = is_translation if side == "target" else not is_translation and any(map(_TRANSCRIPT.fullmatch, words))
    if any(map(_NO_SENTENCES.fullmatch, words)):
        return False, False
    if any(same_language(each, code) for each in [*words, tier.language or ""]):
        return True, is_usual
    return False, is_usual and not (tier.language or any(map(likely_language, words)))


def _text_tiers(file: AnnotatedFile, code: str, side: str, pattern: str | None) -> list[Tier]:
    """The tiers that hold sentences in the language, one for each speaker. side is "source" or "target"."""
    filled = [tier for tier in file.tiers if any(each.text for each in tier.annotations)]
    if pattern:
        named = [tier for tier in filled if tier.name == pattern or fnmatchcase(tier.name.lower(), pattern.lower())]
        evidence = dict.fromkeys(named, (True, True))
    else:
        evidence = {tier: found for tier in filled if any(found := _evidence(tier, code, side))}
        if not evidence and side == "source" and len(filled) == 1 and not filled[0].language:
            return [] if _evidence(filled[0], code, "target")[1] else filled
    merit = {tier: (-sum(each.subdivides for each in tier.lineage()), found) for tier, found in evidence.items()}
    chosen: list[Tier] = []
    for tier in sorted(merit, key=merit.__getitem__, reverse=True):
        if not (rival := next((each for each in chosen if _say_the_same(each, tier)), None)):
            chosen.append(tier)
        elif merit[rival] == merit[tier]:
            raise _unclear(file, f"both '{rival.name}' and '{tier.name}' could be the text in '{code}'.", code)
    return chosen


def _utterances(file: AnnotatedFile, sources: list[Tier], targets: list[Tier], warnings: list[str]) -> list[TimedPair]:
    said = sorted(((each, tier) for tier in sources for each in _filled(tier)), key=lambda both: both[0])
    translations, unplaced = defaultdict[int, list[str]](list), 0
    for target in targets:
        family = [tier for tier in sources if tier.lineage()[-1] is target.lineage()[-1]]
        family = family or [tier for tier in sources if tier.speaker == target.speaker or not target.speaker] or sources
        places = [place for place, (_, tier) in enumerate(said) if tier in family]
        candidates, texts = [said[place][0] for place in places], _filled(target)
        for each, met in zip(texts, _meeting(texts, candidates), strict=True):
            met = [index for index in met if candidates[index][:2] == each[:2]] or met
            if len(met) == 1:
                translations[places[met[0]]].append(each.text)
            else:
                unplaced += 1
    if unplaced:
        warnings.append(f"{file.path}: {unplaced} translation(s) belong to no single utterance, and are not used.")
    if untimed := sum(tier.untimed for tier in sources):
        warnings.append(f"{file.path}: {untimed} annotation(s) have no times, and are not used.")

    def speaker(tier: Tier) -> str:
        return next(filter(None, (each.speaker for each in tier.lineage())), tier.name if sources[1:] else "")

    return [
        TimedPair(each.start, each.end, Pair(each.text, " ".join(translations[place]), speaker=speaker(tier)))
        for place, (each, tier) in enumerate(said)
    ]


def _translations_alone(file: AnnotatedFile, code: str, pattern: str | None) -> list[Tier]:
    """The tiers with translations, if no other tier could hold transcripts."""
    targets = _text_tiers(file, code, "target", pattern)
    return targets if all(tier in targets or _is_analysis(tier) or not _filled(tier) for tier in file.tiers) else []


def utterances_of(
    paths: list[Path], direction: Direction, tiers: Mapping[str, str], warnings: list[str]
) -> Iterator[tuple[AnnotatedFile, list[TimedPair]]]:
    """Each file that has text. tiers is data.tiers, and warnings grows by what is passed over."""
    patterns = [next((tiers[key] for key in tiers if same_language(key, code)), None) for code in direction]
    translated, unused, empty = False, list[str](), list[str]()
    for file in map(read_annotated, paths):
        if not any(each.text for tier in file.tiers for each in tier.annotations):
            empty.append(file.path.name)
            continue
        sources = _text_tiers(file, direction.source, "source", patterns[0])
        # A file's only tier passes for the transcript, unless something says that it is the translation.
        is_guess = len(sources) == 1 and not (patterns[0] or any(_evidence(sources[0], direction.source, "source")))
        if not sources or (is_guess and _translations_alone(file, direction.target, patterns[1])):
            if targets := _translations_alone(file, direction.target, patterns[1]):
                translated, said = True, _utterances(file, targets, [], warnings)
                yield file, [each._replace(pair=each.pair.reversed()) for each in said]
                continue
            problem = f"matches '{patterns[0]}'" if patterns[0] else f"is clearly the text in '{direction.source}'"
            raise _unclear(file, f"no tier with text {problem}.", direction.source)
        others = file._replace(tiers=[tier for tier in file.tiers if tier not in sources])
        targets = _text_tiers(others, direction.target, "target", patterns[1])
        translated, last = translated or bool(targets), file
        unused += [
            f"'{tier.name}'" for tier in others.tiers if _filled(tier) and not (tier in targets or _is_analysis(tier))
        ]
        yield file, _utterances(file, sources, targets, warnings)
    if len(empty) == len(paths):
        raise OrchestratorError(f"{paths[0]}: no tier holds any text that has times.")
    if patterns[1] and not translated:
        raise _unclear(last, f"no tier with text matches '{patterns[1]}'.", direction.target)
    if empty:
        warnings.append(f"These files have no text that has times, and are not used: {some(empty)}.")
    if unused:
        warnings.append(
            f"{paths[0].parent}: these tiers are not used: {some(list(dict.fromkeys(unused)), 10)}. "
            "If one holds transcripts or translations, name it in data.tiers."
        )


def read_speech(paths: list[Path], direction: Direction, tiers: Mapping[str, str]) -> SpeechSet:
    """An utterance that two files share, as an ELAN file and its export to Praat do, is read once."""
    found, known = SpeechSet(), set()
    for file, utterances in utterances_of(paths, direction, tiers, found.warnings):
        recording, offset = file.media()
        for start, end, pair in utterances:
            if (identity := (recording.resolve(), round(start + offset, 2), pair.source or pair.target)) not in known:
                known.add(identity)
                where = f"{file.path}, at {start:g} s"
                segment = Segment(recording, max(0.0, start + offset), end + offset, where, speaker=pair.speaker)
                found.add(segment, pair.source, pair.target)
    return found
