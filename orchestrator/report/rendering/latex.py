"""Text as LaTeX. XeLaTeX shows other scripts as they are; other engines show them romanized."""

import re
import unicodedata

from anyascii import anyascii

BREAK = "\u200b"  # where a long word may be broken
_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"{\ttfamily\char34}",  # the default font has no straight one
    "`": r"\textasciigrave{}",
    "-": "-{}",  # or --set would lose a hyphen
    "[": "{[}",  # or it would be the argument of the row's \\
    "]": "{]}",
    "*": "{*}",
    "–": "--",
    "Δ": r"$\Delta$",
    BREAK: r"\allowbreak{}",
    "±": r"$\pm$",
    "≥": r"$\geq$",
}
_LATIN = rf"\x20-\x7eÀ-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ–±≥Δ{BREAK}"  # what the default font can show
_OTHER_SCRIPT = re.compile(rf"([^{_LATIN}]+(?: +[^{_LATIN}]+)*)")
_OWN_FONT = (
    "ARMENIAN BENGALI DEVANAGARI ETHIOPIC GEORGIAN GUJARATI HEBREW KANNADA KHMER LAO MALAYALAM MYANMAR SINHALA TAMIL "
    "TELUGU THAI"
)
_FONTS = {
    "ARABIC": "Noto Naskh Arabic",
    "HANGUL": "Noto Serif CJK KR",
    **dict.fromkeys(("CJK", "HIRAGANA", "KATAKANA"), "Noto Serif CJK JP"),
    **{script: f"Noto Serif {script.title()}" for script in _OWN_FONT.split()},
}
FALLBACK = r"\providecommand{\script}[4]{#4}%"
PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx,iftex}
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
% Tables stay where they are written, under their captions alone.
\renewenvironment{table}{\par\bigskip\begin{minipage}{\linewidth}}{\end{minipage}\par}
\renewcommand{\caption}[2][]{{\normalsize\bfseries #2\par}}
"""


def _escaped(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in text)


def _other_script(text: str) -> str:
    letter = next(filter(str.isalpha, text), text[0])
    script = re.split("[ -]", unicodedata.name(letter, ""))[0]
    right_to_left = script.title() if script in ("HEBREW", "ARABIC") else ""
    return rf"\script{{{_FONTS.get(script, 'Noto Serif')}}}{{{right_to_left}}}{{{text}}}{{{_escaped(anyascii(text))}}}"


def text(plain: str) -> str:
    pieces = _OTHER_SCRIPT.split(" ".join(plain.split()))  # every second one is a match
    return "".join(_other_script(piece) if place % 2 else _escaped(piece) for place, piece in enumerate(pieces))


def sentence(plain: str) -> str:
    """The names between backticks become bold."""
    return re.sub(r"\\textasciigrave\{\}(.+?)\\textasciigrave\{\}", r"\\textbf{\1}", text(plain))


def picture(title: str, path: str) -> str:
    size = r"width=\linewidth,height=0.9\textheight,keepaspectratio"
    return rf"\subsection*{{{text(title)}}}\includegraphics[{size}]{{\detokenize{{{path}}}}}"
