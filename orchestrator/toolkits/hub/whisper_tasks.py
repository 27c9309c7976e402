"""The two tokens that tell Whisper what to do, which must be the same in fine-tuning and in decoding."""

from collections.abc import Container
from typing import Literal, NamedTuple

from orchestrator.text.languages import language_code, same_language

ENGLISH = "en"
MULTILINGUAL_VOCABULARY = 51_865  # a model with fewer tokens knows English alone, and one with more Cantonese too


class Task(NamedTuple):
    language: str  # as Whisper spells it
    name: Literal["transcribe", "translate"]


def language_token(language: str) -> str:
    """Whisper's spelling of a language code, whether it knows the language or not."""
    code = language_code(language) or language.lower()
    return "jw" if code == "jv" else code


def known_tokens(vocabulary_size: int) -> list[str]:
    """The languages of a model with so many tokens."""
    from faster_whisper.tokenizer import _LANGUAGE_CODES

    if vocabulary_size < MULTILINGUAL_VOCABULARY:
        return [ENGLISH]
    return [code for code in _LANGUAGE_CODES if code != "yue" or vocabulary_size > MULTILINGUAL_VOCABULARY]


def is_translation(spoken: str, target: str | None) -> bool:
    return target is not None and not same_language(spoken, target)


def task_for(spoken: str, token: str, target: str | None, known: Container[str]) -> Task:
    """`token` is that of the spoken language, or of its stand-in.

    Whisper has learnt to translate into English alone. For another target, fine-tuning starts best from the task of
    transcribing that language, in which Whisper already writes it.
    """
    if not target or not is_translation(spoken, target):
        return Task(token, "transcribe")
    written = language_token(target)
    return Task(written, "transcribe") if written in known and written != ENGLISH else Task(token, "translate")
