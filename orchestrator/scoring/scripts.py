"""Tells by their script the languages that are not scored by the words between spaces."""

from collections.abc import Sequence

import regex

_SCRIPTS = {
    "ja": r"\p{Hiragana}\p{Katakana}", "zh": r"\p{Han}", "ko": r"\p{Hangul}", "th": r"\p{Thai}", "lo": r"\p{Lao}",
    "km": r"\p{Khmer}", "my": r"\p{Myanmar}", "bo": r"\p{Tibetan}",
}  # fmt: skip
_LEAST_SHARE = 0.25  # of the letters. A Latin name among Chinese words has several letters for each of theirs
_LEAST_KANA = 0.1  # beside Han characters


def language_by_script(lines: Sequence[str]) -> str | None:
    sample = "".join(line[:500] for line in lines[:: 1 + len(lines) // 500])
    if sample.isascii():
        return None
    counts = {code: len(regex.findall(f"[{letters}]", sample)) for code, letters in _SCRIPTS.items()}
    if counts["ja"] > _LEAST_KANA * counts["zh"]:
        counts["ja"] += counts["zh"]
    code = max(counts, key=counts.__getitem__)
    return code if counts[code] > _LEAST_SHARE * len(regex.findall(r"[\p{L}\p{M}]", sample)) else None
