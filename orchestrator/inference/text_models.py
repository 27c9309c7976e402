"""Models that take lines of text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.inference.columns import CellInput, CellOutput, with_columns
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


def _batches(lines: Iterable[str], first_line: int) -> Iterator[Numbered]:
    if isinstance(lines, str | bytes):
        raise OrchestratorError("Pass a list of lines, not one string.")
    return batched(enumerate(map(clean, lines), first_line), LINES_AT_ONCE)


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

    def _by_line(self, engine: _Engine, lines: Iterable[str], first_line: int, n_best: int) -> list[list[Translation]]:
        batches = _batches(lines, first_line)
        return [each for batch in batches for each in self._found(engine, Oddities(), n_best, batch)]

    def _by_cell(self, engine: _Engine, entries: Sequence[CellInput], n_best: int) -> list[CellOutput]:
        outcomes = []
        for batch in batched(entries, LINES_AT_ONCE):
            oddities = Oddities()
            texts = [(entry.number, entry.text) for entry in batch]
            found = translated_texts(texts, partial(self._found, engine, oddities, n_best), n_best)
            outcomes += [
                CellOutput(each, oddities.note(entry.number)) for entry, each in zip(batch, found, strict=True)
            ]
        return outcomes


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
        return self._by_line(self._judged, lines, first_line, n_best)

    def translate(self, lines: Iterable[str], *, first_line: int = 1) -> list[str]:
        """One line for each line. first_line is the number that warnings give the first."""
        return [best.text for best, *_ in self._by_line(self._translator.translate, lines, first_line, 1)]

    def translate_table(self, table: str | Path, column: str, *, n_best: int = 1) -> bytes:
        """The content of a CSV, TSV or .xlsx file, with new columns for the translations of one of its columns."""
        return with_columns(
            Path(table), column, None, self.target, n_best, lambda entries: self._by_cell(self._judged, entries, n_best)
        )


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
        return self._by_line(self._engine_for(lang), names, first_line, n_best)

    def candidates(
        self, names: Iterable[str], n_best: int, *, lang: str | None = None, first_line: int = 1
    ) -> list[list[str]]:
        """The n_best spellings of each name, best first."""
        scored = self.scored_candidates(names, n_best, lang=lang, first_line=first_line)
        return [[candidate.text for candidate in candidates] for candidates in scored]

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

        def work(entries: Sequence[CellInput]) -> list[CellOutput]:
            by_language, outcomes = defaultdict(list), dict[CellInput, CellOutput]()
            for entry in entries:
                by_language[entry.lang or lang].append(entry)
            for language, group in by_language.items():
                try:
                    engine = self._engine_for(language)
                except OrchestratorError as error:
                    log.warning(f"Left out: line {some([str(entry.number) for entry in group])}. {error}")
                    outcomes |= dict.fromkeys(group, CellOutput([], str(error)))
                else:
                    outcomes |= zip(group, self._by_cell(engine, group, n_best), strict=True)
            return [outcomes[entry] for entry in entries]

        return with_columns(Path(table), column, lang_column, "transliterated", n_best, work)
