"""Models that take lines of text."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.inference.columns import TableCopy
from orchestrator.inference.confidence import judged
from orchestrator.inference.safeguards.translator import Safeguarded
from orchestrator.inference.spelling import Speller
from orchestrator.inference.texts import translated_texts
from orchestrator.messages import log, some
from orchestrator.text.languages import same_language
from orchestrator.text.lines import batched, clean
from orchestrator.toolkits.decoding.line_translator import LineTranslator, Numbered, Oddities, Translation

LINES_AT_ONCE = 2000
_Engine = Callable[[Numbered, Oddities, int], list[list[Translation]]]


class _TextModel:
    def __init__(self) -> None:
        self._reported: set[str] = set()

    def _found(self, engine: _Engine, oddities: Oddities, n_best: int, lines: Numbered) -> list[list[Translation]]:
        if n_best < 1:
            raise OrchestratorError(f"n_best is {n_best}, and must be 1 or more.")
        found = engine(lines, oddities, n_best)
        oddities.unseen -= self._reported
        self._reported |= oddities.unseen
        for warning in oddities.warnings():
            log.warning(warning)
        return found

    def _by_line(self, engine: _Engine, lines: Iterable[str], n_best: int, first_line: int) -> list[list[Translation]]:
        if isinstance(lines, str | bytes):
            raise OrchestratorError("Pass a list of lines, not one string.")
        batches = batched(enumerate(map(clean, lines), first_line), LINES_AT_ONCE)
        return [each for batch in batches for each in self._found(engine, Oddities(), n_best, batch)]

    def _fill(self, copy: TableCopy, texts: Numbered, engine: _Engine) -> None:
        for batch in batched(texts, LINES_AT_ONCE):
            oddities = Oddities()
            found = translated_texts(batch, partial(self._found, engine, oddities, copy.n_best), copy.n_best)
            for (number, text), candidates in zip(batch, found, strict=True):
                copy.add(number, candidates if text.strip() else [], oddities.note(number))


class Translator(_TextModel):
    """Text in the language `source` into the language `target`."""

    def __init__(self, translator: LineTranslator | Safeguarded) -> None:
        super().__init__()
        self._translator = translator
        self._model = translator.model if isinstance(translator, Safeguarded) else translator
        self._reads_written_text = self._model.reads_written_text
        self.source, self.target = self._model.codec.direction

    def _judged(self, lines: Numbered, oddities: Oddities, n_best: int) -> list[list[Translation]]:
        found = self._translator.translate(lines, oddities, n_best)
        return [judged(line, candidates, self._model) for (_, line), candidates in zip(lines, found, strict=True)]

    def scored_candidates(self, lines: Iterable[str], n_best: int, *, first_line: int = 1) -> list[list[Translation]]:
        """Up to n_best translations of each line, best first, each with its `text`, `score` and `confidence`."""
        return self._by_line(self._judged, lines, n_best, first_line)

    def translate(self, lines: Iterable[str]) -> list[str]:
        """One line for each line."""
        return [best.text for best, *_ in self._by_line(self._translator.translate, lines, 1, first_line=1)]

    def translate_table(self, table: str | Path, column: str, *, n_best: int = 1) -> bytes:
        """The content of a CSV, TSV or .xlsx file, with new columns for the translations of one of its columns."""
        copy = TableCopy(Path(table), column, self.target, n_best)
        self._fill(copy, copy.texts[""], self._judged)
        return copy.content()


class Transliterator(_TextModel):
    """Names into another script. `languages` are those of the side that ranges, of which `lang` chooses one."""

    def __init__(self, spellers: dict[str, Speller]) -> None:
        super().__init__()
        self._spellers, self.languages = spellers, list(spellers)

    def _engine_for(self, lang: str | None) -> _Engine:
        if not lang and len(self.languages) > 1:
            raise OrchestratorError(f"This model knows {', '.join(self.languages)}. Name one with --lang.")
        language = (lang or self.languages[0]).lower()
        fitting = [known for known in self.languages if same_language(known, language)]
        if language not in self.languages and len(fitting) != 1:
            raise OrchestratorError(f"This model does not know '{lang}'. {suggest(language, self.languages)}")
        return self._spellers[language if language in self.languages else fitting[0]].translate

    def scored_candidates(
        self, names: Iterable[str], n_best: int, *, lang: str | None = None, first_line: int = 1
    ) -> list[list[Translation]]:
        """Up to n_best spellings of each name, best first, each with its `text`, `score` and `confidence`."""
        return self._by_line(self._engine_for(lang), names, n_best, first_line)

    def candidates(self, names: Iterable[str], n_best: int, *, lang: str | None = None) -> list[list[str]]:
        """The n_best spellings of each name, best first."""
        return [[each.text for each in found] for found in self.scored_candidates(names, n_best, lang=lang)]

    def transliterate(self, names: Iterable[str], *, lang: str | None = None) -> list[str]:
        return [best for best, *_ in self.candidates(names, 1, lang=lang)]

    def transliterate_table(
        self,
        table: str | Path,
        column: str,
        *,
        n_best: int = 1,
        lang: str | None = None,
        lang_column: str | None = None,
    ) -> bytes:
        """The content of a CSV, TSV or .xlsx file, with new columns for the spellings of one of its columns.

        lang_column holds each row's language, and lang is that of the rows where it is empty.
        """
        if lang or not lang_column:
            self._engine_for(lang)
        copy = TableCopy(Path(table), column, "transliterated", n_best, lang_column)
        for language, texts in copy.texts.items():
            try:
                engine = self._engine_for(language or lang)
            except OrchestratorError as error:
                log.warning(f"Left out: line {some([str(number) for number, _ in texts])}. {error}")
                for number, _ in texts:
                    copy.add(number, [], str(error))
            else:
                self._fill(copy, texts, engine)
        return copy.content()
