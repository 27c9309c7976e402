"""The steps that list speech and text as ESPnet reads them."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

import yaml

from orchestrator.corpora.corpus import pairs_in, utterances_in
from orchestrator.corpora.facts import facts_of
from orchestrator.engine.step import Step, revised
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import create_text, stored_lines, write_lines
from orchestrator.messages import some
from orchestrator.systems.kind import TrainingData
from orchestrator.systems.parts import (
    StoredPart,
    dev_parts,
    part_context,
    part_inputs,
    part_settings,
    training_parts,
    weighted,
)
from orchestrator.text.normalize import SPELLING_IS_KEPT, normalizer, style_warning

# The limits of ESPnet's 2019 TED-LIUM recipe: 2,000 frames and 400 characters.
MAX_SECONDS, MAX_CHARACTERS = 20.0, 400
SPOKEN_LIBRARIES = ("nltk", "num2words")
_SPACE, _USUAL_STYLE = "<space>", "spoken"
_SPOKEN_STYLE = "The spoken style keeps the value of amounts, ranges, fractions, units and times."


class Listed(TypedDict):
    lines: int
    dropped: NotRequired[dict[str, int]]
    notes: NotRequired[list[str]]
    warnings: NotRequired[list[str]]


def _style_setting(style: str | None) -> dict[str, str]:
    return {} if style in (None, _USUAL_STYLE) else {"style": str(style)}


def speech_step(data: TrainingData, style: str | None = None, parent: Step | None = None) -> Step:
    """With a parent, the characters are that recognizer's."""
    inputs = part_inputs(data) | ({"parent": parent} if parent else {})
    return Step(
        "list-speech",
        "speech",
        "prepare",
        prepare_speech,
        part_settings(data) | _style_setting(style),
        inputs,
        part_context(data),
        libraries=SPOKEN_LIBRARIES,
        points_to_inputs=True,
    )


def lm_text_step(speech: Step, text: Step, language: str) -> Step:
    inputs = {"speech": speech, "text": text}
    return Step(
        "list-text",
        "LM text",
        "prepare",
        prepare_lm_text,
        _style_setting(speech.settings.get("style")),
        inputs,
        {"language": language},
        libraries=SPOKEN_LIBRARIES,
    )


def _style(job: Job) -> str:
    return str(job.settings.get("style", _USUAL_STYLE))


class TranscribedClip(NamedTuple):
    path: str
    transcript: str
    translation: str


def utterances(job: Job, name: str, parts: list[StoredPart], dropped: Counter[str]) -> list[TranscribedClip]:
    """The clips that are short enough, and that have the text which the model is to write."""
    if not all(facts_of(job, part.folder).aligned for part in parts):
        raise OrchestratorError(f"The recognizer's {name} data has no transcript for each segment.")
    styled, found = normalizer(parts[0].route.source, _style(job)), []
    for pair, clip in (each for part in parts for each in weighted(utterances_in(part.folder), part.weight)):
        assert clip
        each = TranscribedClip(clip.path, styled(pair.source), pair.target)
        text = each.transcript if parts[0].route.source == parts[0].route.target else each.translation
        if not (text and clip.path):
            dropped["no words or no audio"] += 1
        elif clip.seconds > MAX_SECONDS or len(text) > MAX_CHARACTERS:
            dropped[f"over {MAX_SECONDS:g} s or {MAX_CHARACTERS} characters"] += 1
        else:
            found.append(each)
    if not found:
        raise OrchestratorError(
            f"No {name} utterance is left for the recognizer. Cut recordings to {MAX_SECONDS:g} s or less."
        )
    return found


def write_numbered(name: str, values: Iterable[str]) -> None:
    write_lines(name, (f"u{number:08} {value}" for number, value in enumerate(values, 1)))


def characters_in(found: list[TranscribedClip]) -> Counter[str]:
    return Counter(_SPACE if character == " " else character for each in found for character in each.transcript)


def token_list(tokens: Iterable[str]) -> list[str]:
    return ["<blank>", "<unk>", *sorted(tokens, key=lambda each: each.replace(_SPACE, " ")), "<sos/eos>"]


def parents_tokens(key: str, used: Counter[str], listed: Listed) -> list[str]:
    """A token list of the parent's. The result is told how much of the text is not in it."""
    tokens: list[str] = yaml.safe_load(Path("parent/config.yaml").read_bytes())[key]
    unknown = Counter({each: count for each, count in used.items() if each not in tokens})
    sentence = f"the vocabulary cannot spell {100 * unknown.total() / (used.total() or 1):.2f}% of the characters"
    if unknown:
        listed["warnings"].append(f"{sentence}: {some([repr(each) for each, _ in unknown.most_common()], 12)}.")
    elif used:
        listed["notes"].append(f"{sentence}.")
    return tokens


@revised(_SPOKEN_STYLE, SPELLING_IS_KEPT)
def prepare_speech(job: Job) -> Listed:
    dropped, parts = Counter[str](), training_parts(job)
    train = utterances(job, "train", parts, dropped)
    for name, found in (("train", train), ("dev", utterances(job, "dev", dev_parts(job), Counter()))):
        write_numbered(f"{name}.scp", (each.path for each in found))
        write_numbered(f"{name}.text", (each.transcript for each in found))
    characters = characters_in(train)
    warning = style_warning(parts[0].route.source, _style(job), characters)
    listed = Listed(lines=len(train), dropped=dropped, notes=[], warnings=[warning] if warning else [])
    has_parent = "parent" in job.inputs
    write_lines(
        "tokens.txt", parents_tokens("token_list", characters, listed) if has_parent else token_list(characters)
    )
    return listed


@revised(_SPOKEN_STYLE, SPELLING_IS_KEPT)
def prepare_lm_text(job: Job) -> Listed:
    """The LM shares the recognizer's characters and dev text."""
    for name in ("tokens.txt", "dev.text"):
        write_lines(name, stored_lines(Path("speech", name)))
    styled, count = normalizer(job.context["language"], _style(job)), 0
    with create_text("train.text") as texts:
        for text in filter(None, (styled(pair.source) for pair in pairs_in("text"))):
            count += 1
            texts.write(f"u{count:08} {text}\n")
    return Listed(lines=count)
