"""The stretches of a line that are not translated. While the line is worked on, each is one private character."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import regex

from orchestrator.text.languages import UNSPACED

HIDDEN = "[\U000f0000-\U0010ffff]"
_FIRST_HIDDEN = 0xF0000
_ATTRIBUTES = r"""(?:\s(?:[^<>"']|"[^"]{0,2000}"|'[^']{0,2000}'){0,2000}+)?"""
_BRACKET_TAGS = "b|i|u|s|url|color|size|font|quote|img"
TAG = rf"<!--.{{0,2000}}?-->|<[!?][^<>]{{1,200}}>|</?(?:[A-Za-z][\w:.-]{{0,40}}|\d{{1,2}}){_ATTRIBUTES}/?>"
# Elements whose content is no prose.
VERBATIM_ELEMENT = (
    rf"(?i:<(?P<element>code|kbd|samp|var|tt|pre|script|style|\w+(?=[^<>]{{0,500}}(?:translate=.?no|notranslate))){_ATTRIBUTES}>"
    r".{0,20000}?</(?P=element)>)"
)
BLOCK_TAG = (
    r"(?i:</?(?:p|div|li|[uod]l|d[dt]|t[dhr]|table|thead|tbody|caption|h[1-6r]|title|html|head|body|section|article"
    rf"|header|footer|nav|main|aside|blockquote|figure|figcaption|option|button|label|form){_ATTRIBUTES}/?>)"
)
_IN_ADDRESS = rf"""(?:(?!{UNSPACED})[^\s<>"“”«»()\p{{Extended_Pictographic}}\u3000-\u303f\uff00-\uff20])"""
_REST_OF_ADDRESS = rf"(?:{_IN_ADDRESS}|\({_IN_ADDRESS}*\))*(?<![.,;:!?'’\]])"
_LETTER = rf"(?:(?!{UNSPACED})\w)"
_ADDRESSES = (
    rf"(?:[a-zA-Z][a-z\d+]{{1,20}}://|www\.|mailto:|[A-Z]:\\|(?<![^\s(\"'])(?:~|\.\.?)?/(?=[\w.-]+/)){_REST_OF_ADDRESS}",
    rf"(?:{_LETTER}|[.+-]){{1,64}}@[\w-]+(?:\.[a-zA-Z\d-]+)+",
    rf"(?:{_LETTER}|-){{2,63}}(?:\.[a-zA-Z\d-]{{1,63}}){{0,8}}\.[a-z][a-z\d]{{1,5}}(?!{_LETTER})(?:/{_REST_OF_ADDRESS})?",
    rf"[@#](?!\d){_LETTER}{{2,}}|--[a-z][a-z-]+|[a-zA-Z\d]{{1,60}}(?:_[a-zA-Z\d]+)+",  # handles, options, identifiers
)
_PLACEHOLDERS = (
    r"[$%]?\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}+\}){0,200}+\}",
    r"(?<!\d)%(?:[A-Z_]{2,30}%|(?:\(\w+\)|\d\$)?[-+#0]?\d*(?:\.\d+)?(?:l{0,2}[diu]|[sfxcg@])|L?\d(?!\d))|%%",
    r"\$[A-Za-z_]\w*|\[\[[^\[\]]{1,100}\]\]|\[X\d+X\]|`(?! )(?:(?!' )[^`]){1,200}(?<! )`",
)
_EMOJI = r"(?:[#*\d]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Co}])"
_EMOJI_JOINT = r"[\p{Emoji_Modifier}\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]"
_SPANS = regex.compile(
    rf"(?P<NOUN>{VERBATIM_ELEMENT}|<(?:https?://|[\w.+-]+@)[^\s<>]+>)|(?P<BREAK>{BLOCK_TAG}|(?:\\[nrt])+)"
    rf"|(?P<TAG>{TAG}|\[/?(?:{_BRACKET_TAGS})(?:=[^\[\]]{{1,500}})?\]|\{{\\[^{{}}]{{0,200}}\}})"
    rf"|(?P<NOUN>(?:{'|'.join(_PLACEHOLDERS)})++(?:[a-z]{{1,2}}\b)?|(?<!{_LETTER})(?:{'|'.join(_ADDRESSES)}))"
    rf"|(?P<SYMBOL>(?:{_EMOJI}{_EMOJI_JOINT}*)+)"
)


class Role(Enum):
    NOUN = auto()  # an address or a placeholder, which has a place in the sentence's grammar
    WORD = auto()  # the same, but it goes into capitals with the words around it
    SYMBOL = auto()  # an emoji or the like: a noun inside a sentence, and an ornament at its ends
    TAG = auto()  # the model does not see it
    BREAK = auto()  # a tag that no sentence runs across


class Span(NamedTuple):
    text: str
    role: Role


class Spans:
    """Those of one line."""

    def __init__(self) -> None:
        self._spans: dict[str, Span] = {}
        self._characters: dict[Span, str] = {}

    def __getitem__(self, character: str) -> Span:
        return self._spans[character]

    def hide(self, text: str, role: Role) -> str:
        character = self._characters.setdefault(Span(text, role), chr(_FIRST_HIDDEN + len(self._characters)))
        self._spans[character] = Span(text, role)
        return character

    def hidden(self, line: str) -> str:
        return str(_SPANS.sub(lambda found: self.hide(found[0], Role[found.lastgroup]), line))

    def having(self, *roles: Role) -> Callable[[str], bool]:
        """A test for the characters that stand for spans of these roles."""
        return lambda character: character in self._spans and self._spans[character].role in roles

    def shown(self, text: str, *roles: Role) -> str:
        """The text with its spans again: all of them, or those of some roles."""
        is_shown = self.having(*(roles or Role))
        return "".join(self[each].text if is_shown(each) else each for each in text) if self._spans else text
