"""What Whisper learns from: clips joined into windows of up to 30 s, with the tokens that it should write for them.

Its encoder always works through 30 s, however short the clip, so a window of ten clips costs what one clip does.
Windows also keep it able to go on after a sentence, which a model that has only heard single clips forgets.
"""

import random
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict

from orchestrator.errors import OrchestratorError
from orchestrator.files import read_json
from orchestrator.text import languages
from orchestrator.toolkits.hub.whisper_tasks import (
    ENGLISH,
    MULTILINGUAL_VOCABULARY,
    known_tokens,
    language_token,
    task_for,
)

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


class _Ids(NamedTuple):
    start: list[int]
    no_timestamps: int
    end: int


class WhisperText:
    """The tokens of a converted Whisper model. A language without a token takes that of `stand_in`, or English's."""

    def __init__(self, folder: Path, stand_in: str | None = None) -> None:
        self._folder, self._stand_in = folder, stand_in
        self._ids = {token: number for number, token in enumerate(read_json(folder / "vocabulary.json"))}
        self._known = known_tokens(len(self._ids))
        self._special = cache(self._special_ids)

    @cached_property
    def _tokenizer(self) -> Any:
        import tokenizers

        tokenizer = tokenizers.Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        tokenizer.encode_special_tokens = True  # an <|endoftext|> in a transcript is text
        return tokenizer

    def stand_in_for(self, language: str) -> str | None:
        """None for a language that has its own token."""
        if language_token(language) in self._known:
            return None
        if self._stand_in and language_token(self._stand_in) not in self._known:
            raise OrchestratorError(f"finetune.stand_in: the model has no token for '{self._stand_in}' either.")
        return self._stand_in or ENGLISH

    def _special_ids(self, language: str, target: str | None) -> _Ids:
        task = task_for(language, language_token(self.stand_in_for(language) or language), target, self._known)
        start = [self._ids[f"<|{token}|>"] for token in task] if len(self._ids) >= MULTILINGUAL_VOCABULARY else []
        return _Ids(start, self._ids["<|notimestamps|>"], self._ids["<|endoftext|>"])

    def utterance(
        self, path: str, seconds: float, text: str, language: str, target: str | None = None
    ) -> Utterance | None:
        """The text is a transcript, or with a target a translation. None for a clip that does not fit a window."""
        gap = " " if languages.language(target or language).spaces else ""
        tokens = self._tokenizer.encode(gap + text, add_special_tokens=False).ids
        if seconds > WINDOW_SECONDS or len(tokens) > _MOST_TOKENS_OF_A_CLIP:
            return None
        start, no_timestamps, end = self._special(language, target)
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
