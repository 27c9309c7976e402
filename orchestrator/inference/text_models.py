"""Models that take lines of text."""

from collections.abc import Iterable, Iterator
from itertools import islice

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.messages import log
from orchestrator.text.direction import DEFAULT_DIRECTION, Direction
from orchestrator.text.lines import clean
from orchestrator.toolkits.line_translator import LineTranslator, Oddities

LINES_AT_ONCE = 2000


class _TextModel:
    def __init__(self, translator: LineTranslator) -> None:
        self._translator = translator
        self._reported: set[str] = set()

    def _candidates(self, lines: Iterable[str], first_line: int, n_best: int, tag: str | None) -> Iterator[list[str]]:
        if isinstance(lines, str | bytes):
            raise OrchestratorError("Pass a list of lines, not one string.")
        numbered = enumerate(map(clean, lines), first_line)
        while batch := list(islice(numbered, LINES_AT_ONCE)):
            oddities = Oddities()
            yield from self._translator.translate(batch, oddities, n_best, tag)
            oddities.unseen -= self._reported
            self._reported |= oddities.unseen
            for warning in oddities.warnings():
                log.warning(warning)


class Translator(_TextModel):
    """English into German."""

    def __init__(
        self, translator: LineTranslator, reads_written_text: bool, direction: Direction = DEFAULT_DIRECTION
    ) -> None:
        super().__init__(translator)
        self.source, self.target = direction
        self._reads_written_text = reads_written_text

    def translate(self, lines: Iterable[str], *, first_line: int = 1) -> list[str]:
        """One line for each line. first_line is the number that warnings give the first."""
        return [best for best, *_ in self._candidates(lines, first_line, 1, None)]


class Transliterator(_TextModel):
    """Names into English."""

    def __init__(self, translator: LineTranslator, languages: list[str], multilingual: bool) -> None:
        super().__init__(translator)
        self.languages, self._multilingual = languages, multilingual

    def candidates(
        self, names: Iterable[str], n_best: int, *, lang: str | None = None, first_line: int = 1
    ) -> list[list[str]]:
        """The n_best spellings of each name, best first."""
        if lang is None and len(self.languages) > 1:
            raise OrchestratorError(f"This model knows {', '.join(self.languages)}. Name one with --lang.")
        language = (lang or self.languages[0]).lower()
        if language not in self.languages:
            raise OrchestratorError(f"This model does not know '{lang}'. {suggest(language, self.languages)}")
        return list(self._candidates(names, first_line, n_best, language if self._multilingual else None))

    def transliterate(self, names: Iterable[str], *, lang: str | None = None) -> list[str]:
        return [best for best, *_ in self.candidates(names, 1, lang=lang)]
