"""The steps that list speech and text as ESPnet reads them."""

from collections import Counter
from pathlib import Path
from typing import NotRequired, TypedDict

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


def _write_utterances(
    job: Job, name: str, parts: list[StoredPart], dropped: Counter[str], characters: Counter[str]
) -> int:
    if not all(facts_of(job, part.folder).aligned for part in parts):
        raise OrchestratorError(f"The recognizer's {name} data has no transcript for each segment.")
    styled, count = normalizer(parts[0].route.source, _style(job)), 0
    with create_text(f"{name}.scp") as paths, create_text(f"{name}.text") as texts:
        for pair, clip in (each for part in parts for each in weighted(utterances_in(part.folder), part.weight)):
            assert clip
            text = styled(pair.source)
            if not (text and clip.path):
                dropped["no words or no audio"] += 1
            elif clip.seconds > MAX_SECONDS or len(text) > MAX_CHARACTERS:
                dropped[f"over {MAX_SECONDS:g} s or {MAX_CHARACTERS} characters"] += 1
            else:
                count += 1
                paths.write(f"u{count:08} {clip.path}\n")
                texts.write(f"u{count:08} {text}\n")
                characters.update(_SPACE if character == " " else character for character in text)
    if not count:
        raise OrchestratorError(
            f"No {name} utterance is left for the recognizer. Cut recordings to {MAX_SECONDS:g} s or less."
        )
    return count


@revised(_SPOKEN_STYLE, SPELLING_IS_KEPT)
def prepare_speech(job: Job) -> Listed:
    dropped, characters, parts = Counter[str](), Counter[str](), training_parts(job)
    lines = _write_utterances(job, "train", parts, dropped, characters)
    _write_utterances(job, "dev", dev_parts(job), Counter(), Counter())
    notes, warnings = list[str](), list(filter(None, [style_warning(parts[0].route.source, _style(job))]))
    if "parent" in job.inputs:
        tokens = yaml.safe_load(Path("parent/config.yaml").read_bytes())["token_list"]
        unknown = Counter({each: count for each, count in characters.items() if each not in tokens})
        sentence = f"the vocabulary cannot spell {100 * unknown.total() / characters.total():.2f}% of the characters"
        if unknown:
            warnings.append(f"{sentence}: {some([repr(each) for each, _ in unknown.most_common()], 12)}.")
        else:
            notes.append(f"{sentence}.")
    else:
        tokens = ["<blank>", "<unk>", *sorted(characters, key=lambda each: each.replace(_SPACE, " ")), "<sos/eos>"]
    write_lines("tokens.txt", tokens)
    return Listed(lines=lines, dropped=dropped, notes=notes, warnings=warnings)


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
