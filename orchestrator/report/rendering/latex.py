"""Tables as LaTeX with booktabs. XeLaTeX shows other scripts as they are; other engines show them romanized."""

import re
import unicodedata

from anyascii import anyascii

from orchestrator.report.tables import Cell, Table

_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "-": "-{}",  # or --set would lose a hyphen
    "[": "{[}",  # or it would be the argument of the row's \\
    "]": "{]}",
    "*": "{*}",
    "–": "--",
    "±": r"$\pm$",
    "≥": r"$\geq$",
}
_LATIN = r"\x20-\x7eÀ-ÖØ-öø-ÿ–±≥"
_OTHER_SCRIPT = re.compile(rf"[^{_LATIN}]+(?: +[^{_LATIN}]+)*")
_OWN_FONT = (
    "ARMENIAN BENGALI DEVANAGARI ETHIOPIC GUJARATI KANNADA KHMER LAO MALAYALAM MYANMAR SINHALA TAMIL TELUGU THAI"
)
_FONTS = {
    "HEBREW": "Noto Serif Hebrew",
    "ARABIC": "Noto Naskh Arabic",
    "GEORGIAN": "Noto Serif Georgian",
    "HANGUL": "Noto Serif CJK KR",
    "CJK": "Noto Serif CJK JP",
    "HIRAGANA": "Noto Serif CJK JP",
    "KATAKANA": "Noto Serif CJK JP",
    **{script: f"Noto Serif {script.title()}" for script in _OWN_FONT.split()},
}
_FALLBACK = r"\providecommand{\script}[4]{#4}"
PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx,longtable,iftex}
% \script{font}{script, if right to left}{text}{romanized text}
\ifXeTeX
  \usepackage{fontspec}
  \TeXXeTstate=1
  \XeTeXlinebreaklocale "und"
  \newcommand{\script}[4]{\IfFontExistsTF{#1}{{\ifx\relax#2\relax\fontspec{#1}#3\else
    \leavevmode\fontspec{#1}[Script=#2]\beginR#3\endR\fi}}{#4}}
\else
  \usepackage[T1]{fontenc}
\fi
\setlength{\parindent}{0pt}
"""


def _escaped(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in text)


def _other_script(text: str) -> str:
    letter = next(filter(str.isalpha, text), text[0])
    script = re.split("[ -]", unicodedata.name(letter, ""))[0]
    right_to_left = script.title() if script in ("HEBREW", "ARABIC") else ""
    return rf"\script{{{_FONTS.get(script, 'Noto Serif')}}}{{{right_to_left}}}{{{text}}}{{{_escaped(anyascii(text))}}}"


def text(plain: str) -> str:
    plain, parts, start = " ".join(plain.split()), [], 0
    for match in _OTHER_SCRIPT.finditer(plain):
        parts += [_escaped(plain[start : match.start()]), r"$\Delta$" if match[0] == "Δ" else _other_script(match[0])]
        start = match.end()
    return "".join([*parts, _escaped(plain[start:])])


def sentence(plain: str) -> str:
    """The names between backticks become bold."""
    return re.sub(r"\\textasciigrave\{\}(.+?)\\textasciigrave\{\}", r"\\textbf{\1}", text(plain))


def picture(title: str, path: str) -> str:
    size = r"width=\linewidth,height=0.9\textheight,keepaspectratio"
    return rf"\subsection*{{{text(title)}}}\includegraphics[{size}]{{\detokenize{{{path}}}}}"


def _cell(cell: Cell, stacked: bool) -> str:
    if isinstance(cell, str):
        return text(cell)
    styles = {"best": r"\textbf{%s}", "spread": r"{\scriptsize %s}", "published": r"\textit{%s}"}
    parts = [styles.get(role, "%s") % text(words) for role, words in cell.parts()]
    return r"\shortstack[r]{" + r"\\".join(parts) + "}" if stacked and parts else " ".join(parts)


def tabular(table: Table, environment: str = "tabular") -> str:
    """To \\input into a paper; it needs booktabs alone."""
    columns = ["r" if table.is_numeric(column) else "l" for column in range(len(table.header))]
    if table.prose:
        columns[-1] = r"p{0.5\linewidth}"
    stacked = len(columns) > 10
    cells: list[list[Cell]] = [[*table.header], *table.rows]
    rows = [" & ".join(_cell(cell, stacked) for cell in row) + r" \\" for row in cells]
    body = [r"\toprule", rows[0], r"\midrule", *rows[1:], r"\bottomrule"]
    return "\n".join(
        [_FALLBACK + "%", rf"\begin{{{environment}}}{{{''.join(columns)}}}", *body, rf"\end{{{environment}}}%", ""]
    )


def section(table: Table) -> str:
    if table.prose or len(table.rows) > 40:
        body = rf"{{\scriptsize {tabular(table, 'longtable')}}}"
    else:
        body = rf"\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{{tabular(table)}}}"
    notes = "".join(rf"\par{{\footnotesize\raggedright {text(note)}\par}}" + "\n" for note in table.notes)
    return f"\\subsection*{{{text(table.title)}}}\n{body}\n\\par\\smallskip\n{notes}"
