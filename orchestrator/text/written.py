"""Written text has capitals and punctuation. A recognizer's bare words have neither."""

import re
import unicodedata

from orchestrator.text.languages import language


def is_bare(line: str) -> bool:
    return bool(line) and line == line.lower() and not unicodedata.category(line[-1]).startswith("P")


def as_written(line: str, lang: str) -> str:
    """Bare words, made to look like a sentence for a model that expects one. Other lines stay as they are."""
    if not is_bare(line):
        return line
    rules = language(lang)
    if rules.capital_words:
        line = re.sub(rf"\b({rules.capital_words.replace(' ', '|')})\b", lambda word: word[0].title(), line)
    is_question = re.split(r"\W", line)[0] in rules.question_words.split()
    first = "İ" if rules.dotless_i and line[0] == "i" else line[0].title()
    return first + line[1:] + ("?" if is_question else "." if rules.spaces else "")
