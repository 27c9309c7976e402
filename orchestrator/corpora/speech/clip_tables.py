"""A table of clips: our own, Common Voice's, CoVoST's, or a manifest in JSON Lines."""

import re
from pathlib import Path

from orchestrator.corpora.formats import columns
from orchestrator.corpora.formats.cells import Shown
from orchestrator.corpora.formats.tables import DataTable, open_table
from orchestrator.corpora.speech.segments import Segment, SpeechSet, audio_path, seconds
from orchestrator.errors import OrchestratorError
from orchestrator.messages import some
from orchestrator.text.direction import Direction
from orchestrator.text.languages import language_code, same_language

# Each is matched against a heading's words. Where a column has several patterns, an earlier one wins.
_AUDIO = ("audio", "(audio|wav|clip|recording|sound) ?(file)? ?(path|name)?", "file ?(path|name)?|path")
_UNIT = "( ?(time|timestamp))?( (in )?(s|secs?|seconds|ms|msec|milliseconds))?"
_START = ("start", f"((segment|time) )?(start|begin|onset){_UNIT}", f"(offset|from){_UNIT}")
_END = ("end", f"((segment|time) )?(end|stop){_UNIT}")
_DURATION = (f"(duration|dur|length){_UNIT}",)
_LIKE_A_TIME = re.compile(r"\b(start|begin|onset|offset|end|ende|stop|von\b|time|tc\b|[tx] ?(min|max)\b|in$|out$|to$)")
_SPEAKER = ("speaker", "(speaker|spk|participant)( ?(id|name))?", "client id")
_AUDIO_FOLDERS = ("", "clips", "wavs")


def _matching(header: list[str], patterns: tuple[str, ...]) -> list[str]:
    words = [" ".join(columns.words_of(cell)) for cell in header]
    for pattern in patterns:
        if found := [cell for cell, spelled in zip(header, words, strict=True) if re.fullmatch(pattern, spelled)]:
            return found
    return []


def _time_columns(table: DataTable, texts: list[int | None], layout: str) -> list[int | None]:
    """Those of the start, the end and the duration.

    Times that were passed over would give every row the whole recording, so any doubt is an error.
    """
    header = [cell for index, cell in enumerate(table.header) if index not in texts]
    start, end, duration = (table.column(*_matching(header, names)) for names in (_START, _END, _DURATION))
    if start is not None and end is None and ("from" in header and "to" in header):
        end = table.column("to")
    if start is None and end is None:
        if cell := next((cell for cell in header if _LIKE_A_TIME.search(" ".join(columns.words_of(cell)))), None):
            advice = "Call the times start and end, in seconds, or remove the column."
            raise table.error(f"the column '{cell}' looks like a time, but is not understood. {advice}")
        return [None, None, None]
    if start is None or (end is None and duration is None):
        raise table.error(f"give both start and end, or neither. {layout}")
    return [start, end, duration if end is None else None]


def _span(row: list[str], header: list[str], times: list[int | None], where: str) -> tuple[float | None, float | None]:
    def time_in(column: int | None) -> float | None:
        if column is None:
            return None
        cell, is_ms = row[column], columns.words_of(header[column])[-1] in ("ms", "msec", "milliseconds")
        if is_ms and re.fullmatch(r"\d{1,3}(,\d{3})+", cell):  # nobody times speech to a microsecond
            cell = cell.replace(",", "")
        time = seconds(cell.exact if isinstance(cell, Shown) else cell, where)
        return time / 1000 if time and is_ms else time

    start, end, duration = map(time_in, times)
    if start is not None and duration is not None:
        end = start + duration
    if (start is None) != (end is None):
        raise OrchestratorError(f"{where}: give both start and end, or neither for the whole file.")
    return start, end


def _transcript_cells(header: list[str], code: str) -> list[str]:
    return columns.language_cells(header, code) or columns.side_cells([c for c in header if c != "name"], "source")


def _has_only_translations(header: list[str], target: str) -> bool:
    """A further column that might hold the transcripts under another name leaves that in doubt."""
    known = [cell for names in (_AUDIO, _START, _END, _DURATION, _SPEAKER) for cell in _matching(header, names)]
    texts = columns.target_cells(header, target) + columns.reference_cells(header, target)
    return bool(texts) and all(cell in known + texts or columns.is_bookkeeping(cell) for cell in header if cell)


def _check_repeated_recordings(found: SpeechSet, table: DataTable, used: list[int | None]) -> None:
    """Rows that give one recording different words beside numbers of unknown meaning are parts of that recording."""
    header, first = table.header, next((row for _, row in table.rows("", [])), [])
    unknown = (index for index in range(len(first)) if index not in used and not columns.is_bookkeeping(header[index]))
    numeric = [f"'{header[index]}'" for index in unknown if re.fullmatch(r"[\d:.,]+", first[index])]
    words: dict[Path, str] = {}
    for segment, sentence in zip(found.segments, found.sentences, strict=True):
        text = sentence.source or sentence.target
        if segment.start is None and words.setdefault(segment.recording, text) != text:
            problem = (
                f"{segment.where}: {segment.recording.name} has other words in an earlier row. Without start and "
                "end, each row gets the whole recording."
            )
            if numeric:
                raise OrchestratorError(f"{problem} Call the times start and end, or remove {some(numeric)}.")
            found.warnings.append(problem)
            return


def read_table(files: list[Path], direction: Direction) -> SpeechSet:
    """The transcript is in the direction's source, and the translation in its target. The table may lack either."""
    path, found = files[0], SpeechSet()
    layout = (
        f"Expected a header with the columns audio and {direction.source}, and optionally start, end and "
        f"{direction.target}."
    )
    table = open_table(
        path, lambda cells: bool(_matching(cells, _AUDIO) and _transcript_cells(cells, direction.source)), direction
    )
    if not table.header:
        table = open_table(path, lambda cells: len(cells) > 1 and bool(_matching(cells, _AUDIO)), direction)
    header = table.header
    if (audio := table.column(*_matching(header, _AUDIO))) is None:
        raise OrchestratorError(f"{path}: no header found. {layout}")
    transcript = table.column(*_transcript_cells(header, direction.source))
    if transcript is None and not _has_only_translations(header, direction.target):
        offered = columns.found_languages(header)
        raise table.error(f"the header has no column for '{direction.source}', the spoken language. {offered}")
    others = [cell for cell in header if transcript is None or cell != header[transcript]]
    translation = table.column(*columns.target_cells(others, direction.target))
    numbered = map(header.index, columns.reference_cells(others, direction.target))
    references = [index for index in numbered if index != translation]
    times = _time_columns(table, [audio, transcript, translation], layout)
    # Common Voice calls its transcript 'sentence', and gives the language in each row.
    is_named = transcript is not None and columns.heading(header[transcript]).rest
    locale = None if is_named else table.column(*_matching(header, ("locale", "lang(uage)?")))
    speaker = table.column(*_matching(header, _SPEAKER)[:1])
    used = [audio, transcript, translation, locale, speaker, *references, *times]
    found.warnings += table.unused_warnings(used)
    folders = [path.parent / name for name in _AUDIO_FOLDERS]
    for number, row in table.rows(layout, used):
        where, cells = table.place(number), {index: "" if index is None else row[index] for index in used}
        if language_code(spoken := cells[locale]) and not same_language(spoken, direction.source):
            problem = f"this clip is in '{spoken}', and the spoken language is set to '{direction.source}'."
            raise table.error(f"{problem} Set source to match.", number)
        start, end = _span(row, header, times, where)
        segment = Segment(audio_path(cells[audio], folders), start, end, where, speaker=cells[speaker])
        found.add(segment, cells[transcript], cells[translation], tuple(cells[index] for index in references))
    _check_repeated_recordings(found, table, used)
    return found
