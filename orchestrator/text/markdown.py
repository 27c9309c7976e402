"""Keeps text as text inside Markdown."""

import html
import re


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|#~$!]|(?<=\w):(?=//))", r"\\\1", html.escape(" ".join(text.split()), quote=False))
