"""What Whisper learns from: clips joined into windows of up to 30 s, with the tokens that it should write for them.

Its encoder always works through 30 s, however short the clip, so a window of ten clips costs what one clip does.
Windows also keep it able to go on after a sentence, which a model that has only heard single clips forgets.
"""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NotRequired, TypedDict

from orchestrator.files import read_json
from orchestrator.text import languages
from orchestrator.toolkits.hub.schedule import HubFinetune
from orchestrator.toolkits.hub.whisper_tasks import MULTILINGUAL_VOCABULARY, WhisperTasks

WINDOW_SECONDS = 30.0
_SECONDS_IN_A_TICK = 0.02
_MOST_TOKENS_OF_A_CLIP, _MOST_TOKENS_JOINED = 440, 200
_SHARE_OF_LONE_CLIPS = 0.25  # of the windows, since test sets come clip by clip


class Example(TypedDict):
    labels: list[int]
    input_ids: NotRequired[list[int]]
    clips: NotRequired[list[str]]  # files, to be heard one after the other


class Utterance(TypedDict):
    path: str
    seconds: float
    tokens: list[int]
    start: list[int]  # the language and the task
    no_timestamps: int  # the timestamps' ids follow this one
    end: int


class WhisperText:
    """The tokens of a converted Whisper model that is to be fine-tuned."""

    def __init__(self, folder: Path, finetune: HubFinetune) -> None:
        import tokenizers

        self.tasks = WhisperTasks.of(folder, finetune)
        self._ids = {token: number for number, token in enumerate(read_json(folder / "vocabulary.json"))}
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # an <|endoftext|> in a transcript is text

    def utterance(
        self, path: str, seconds: float, text: str, language: str, target: str | None = None
    ) -> Utterance | None:
        """The text is a transcript, or with a target a translation. None for a clip that does not fit a window."""
        gap = " " if languages.language(target or language).spaces else ""
        tokens = self._tokenizer.encode(gap + text, add_special_tokens=False).ids
        if seconds > WINDOW_SECONDS or len(tokens) > _MOST_TOKENS_OF_A_CLIP:
            return None
        told = self.tasks.told(language, target) if len(self._ids) >= MULTILINGUAL_VOCABULARY else ()
        *start, no_timestamps, end = (self._ids[f"<|{token}|>"] for token in (*told, "notimestamps", "endoftext"))
        return Utterance(path=path, seconds=seconds, tokens=tokens, start=start, no_timestamps=no_timestamps, end=end)


def _example(window: list[Utterance], with_timestamps: bool) -> Example:
    first, seconds = window[0], 0.0
    labels = [*first["start"]] if with_timestamps else [*first["start"], first["no_timestamps"]]

    def now() -> list[int]:
        return [first["no_timestamps"] + 1 + round(seconds / _SECONDS_IN_A_TICK)] if with_timestamps else []

    for utterance in window:
        labels += now() + utterance["tokens"]
        seconds += utterance["seconds"]
        labels += now()
    return Example(labels=[*labels, first["end"]], clips=[utterance["path"] for utterance in window])


def _grouped(utterances: list[Utterance], draw: random.Random | None) -> Iterator[list[Utterance]]:
    window: list[Utterance] = []
    room = 0.0
    for utterance in sorted(utterances, key=lambda each: each["start"]):  # one language in a window
        longer = [*window, utterance]
        fits = (
            sum(each["seconds"] for each in longer) <= room
            and sum(len(each["tokens"]) + 2 for each in longer) <= _MOST_TOKENS_JOINED
        )
        if window and fits and utterance["start"] == window[0]["start"]:
            window = longer
            continue
        if window:
            yield window
        window, room = [utterance], WINDOW_SECONDS
        if draw:
            room = 0 if draw.random() < _SHARE_OF_LONE_CLIPS else draw.uniform(WINDOW_SECONDS / 2, WINDOW_SECONDS)
    if window:
        yield window


def windows(utterances: list[Utterance], draw: random.Random | None = None) -> list[Example]:
    """Each utterance once.

    With `draw`, for training, windows are of all lengths, and half have timestamps, since we decode in both ways.
    Without it they are full and have none, so that only the words are measured.
    """
    examples = [_example(window, bool(draw and draw.random() < 0.5)) for window in _grouped(utterances, draw)]
    return draw.sample(examples, len(examples)) if draw else examples
