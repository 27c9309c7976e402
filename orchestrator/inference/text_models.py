"""Models that take lines of text."""

from collections.abc import Iterable, Iterator
from itertools import islice

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.messages import log
from orchestrator.text.languages import same_language
from orchestrator.text.lines import clean
from orchestrator.toolkits.decoding.line_translator import LineTranslator, Oddities, Translation

LINES_AT_ONCE = 2000


class _TextModel:
    def __init__(self) -> None:
        self._reported: set[str] = set()

    def _translated(
        self, translator: LineTranslator, lines: Iterable[str], first_line: int, n_best: int
    ) -> Iterator[list[Translation]]:
        if isinstance(lines, str | bytes):
            raise OrchestratorError("Pass a list of lines, not one string.")
        if n_best < 1:
            raise OrchestratorError(f"n_best is {n_best}, and must be 1 or more.")
        numbered = enumerate(map(clean, lines), first_line)
        while batch := list(islice(numbered, LINES_AT_ONCE)):
            oddities = Oddities()
            yield from translator.translate(batch, oddities, n_best)
            oddities.unseen -= self._reported
            self._reported |= oddities.unseen
            for warning in oddities.warnings():
                log.warning(warning)


class Translator(_TextModel):
    """Text in the language `source` into the language `target`."""

    def __init__(self, translator: LineTranslator) -> None:
        super().__init__()
        self._translator, self._reads_written_text = translator, translator.reads_written_text
        self.source, self.target = translator.codec.direction

    def scored_candidates(self, lines: Iterable[str], n_best: int, *, first_line: int = 1) -> list[list[Translation]]:
        """Up to n_best translations of each line, best first, each with its `text` and its log probability `score`."""
        return list(self._translated(self._translator, lines, first_line, n_best))

    def translate(self, lines: Iterable[str], *, first_line: int = 1) -> list[str]:
        """One line for each line. first_line is the number that warnings give the first."""
        return [best.text for best, *_ in self._translated(self._translator, lines, first_line, 1)]


class Transliterator(_TextModel):
    """Names into another script. `languages` are those of the side that ranges, of which `lang` chooses one."""

    def __init__(self, translators: dict[str, LineTranslator]) -> None:
        super().__init__()
        self._translators, self.languages = translators, list(translators)

    def _translator_for(self, lang: str | None) -> LineTranslator:
        if lang is None and len(self.languages) > 1:
            raise OrchestratorError(f"This model knows {', '.join(self.languages)}. Name one with --lang.")
        language = (lang or self.languages[0]).lower()
        fitting = [known for known in self.languages if same_language(known, language)]
        if language not in self.languages and len(fitting) != 1:
            raise OrchestratorError(f"This model does not know '{lang}'. {suggest(language, self.languages)}")
        return self._translators[language if language in self.languages else fitting[0]]

    def scored_candidates(
        self, names: Iterable[str], n_best: int, *, lang: str | None = None, first_line: int = 1
    ) -> list[list[Translation]]:
        """Up to n_best spellings of each name, best first, each with its `text` and its log probability `score`."""
        return list(self._translated(self._translator_for(lang), names, first_line, n_best))

    def candidates(
        self, names: Iterable[str], n_best: int, *, lang: str | None = None, first_line: int = 1
    ) -> list[list[str]]:
        """The n_best spellings of each name, best first."""
        scored = self.scored_candidates(names, n_best, lang=lang, first_line=first_line)
        return [[candidate.text for candidate in candidates] for candidates in scored]

    def transliterate(self, names: Iterable[str], *, lang: str | None = None) -> list[str]:
        return [best for best, *_ in self.candidates(names, 1, lang=lang)]
