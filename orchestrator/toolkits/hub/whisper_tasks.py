"""What a Whisper model can be told to do, and by which two tokens. Fine-tuning and decoding must agree on them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from orchestrator.errors import OrchestratorError
from orchestrator.files import read_json, read_mapping
from orchestrator.text.languages import language_code, same_language
from orchestrator.toolkits.hub.languages import quoted
from orchestrator.toolkits.hub.schedule import HubFinetune

AUTO, ENGLISH = "auto", "en"
MULTILINGUAL_VOCABULARY = 51_865  # a model with fewer tokens knows English alone, and one with more Cantonese too


def language_token(language: str) -> str:
    """Whisper's spelling of a language code, whether it knows the language or not."""
    code = language_code(language) or language.lower()
    return "jw" if code == "jv" else code


def token_language(token: str) -> str:
    """From <|de|> to de."""
    code = token.strip("<|>")
    return "jv" if code == "jw" else code


def is_translation(spoken: str, target: str | None) -> bool:
    return target is not None and not same_language(spoken, target)


@dataclass(frozen=True)
class WhisperTasks:
    vocabulary_size: int
    translates: bool
    finetune: HubFinetune | None = None  # a fine-tuned model has learnt whatever it is asked for

    @classmethod
    def of(cls, converted: Path, finetune: HubFinetune | None) -> Self:
        translates = read_mapping(converted / "config.json").get("translates", True)
        return cls(len(read_json(converted / "vocabulary.json")), translates, finetune)

    @cached_property
    def tokens(self) -> list[str]:
        """Those of its languages."""
        from faster_whisper.tokenizer import _LANGUAGE_CODES

        if self.vocabulary_size < MULTILINGUAL_VOCABULARY:
            return [ENGLISH]
        return [code for code in _LANGUAGE_CODES if code != "yue" or self.vocabulary_size > MULTILINGUAL_VOCABULARY]

    def _knows(self, language: str) -> bool:
        return (token := language_token(language)) == ENGLISH or token in self.tokens

    def obstacle_to_hearing(self, spoken: str) -> str | None:
        """The end of a sentence about the model, if it does not know this language."""
        if self.finetune or spoken == AUTO or self._knows(spoken):
            return None
        if len(self.tokens) == 1:
            return f"knows only English, not {quoted(spoken)}. Use one without '.en' in its name."
        known = ", ".join(sorted(map(token_language, self.tokens)))
        return f"does not know the language {quoted(spoken)}. It knows {known}."

    def obstacle_to_writing(self, spoken: str, target: str | None) -> str | None:
        """The same, if it cannot translate into the target."""
        if self.finetune or not is_translation(spoken, target):
            return None
        if is_translation(ENGLISH, target):
            return f"translates only into English, not into '{target}'."
        return None if self.translates else "has not learnt to translate, as no turbo or distilled model has."

    def stand_in_for(self, language: str) -> str | None:
        """The language whose token a fine-tuned model takes for one that it has no token for."""
        if not self.finetune or self._knows(language):
            return None
        if not self._knows(stand_in := self.finetune.stand_in or ENGLISH):
            raise OrchestratorError(f"finetune.stand_in: the model has no token for '{stand_in}' either.")
        return stand_in

    def told(self, spoken: str, target: str | None) -> tuple[str, str]:
        """The tokens of the language and of the task.

        Whisper has learnt to translate into English alone. For another target, fine-tuning starts best from the task
        of transcribing that language, in which Whisper already writes it.
        """
        token = language_token(self.stand_in_for(spoken) or spoken)
        if not target or not is_translation(spoken, target):
            return token, "transcribe"
        written = language_token(target)
        return (written, "transcribe") if written in self.tokens and written != ENGLISH else (token, "translate")
