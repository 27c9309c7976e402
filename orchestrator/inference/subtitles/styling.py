"""Takes the styling out of a cue's text, and puts it back around other words."""

import html
import re
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from orchestrator.inference.speech.timed_sentences import letter_count
from orchestrator.inference.subtitles.files import escaped
from orchestrator.inference.subtitles.line_breaking import Piece, joined
from orchestrator.text.languages import UNSPACED
from orchestrator.text.lines import clean
from orchestrator.text.sentences import join_sentences

# <i>, <font color="red">, <v Anna>, <c.loud>, <00:01.500>, and {\an8} or {y:i} from other formats.
_TAG = r"</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}|\{/?[A-Za-z](?::[^{}]*)?\}"
_LINE_BREAK = re.compile(r"\n|<[bB][rR] ?/?>|\\N")
_READING = re.compile(r"<rt[ .>].*?(?:</rt>|(?=</ruby>))|</?ruby[^<>]*>")  # of characters that will be gone
_CAPITALS = "A-ZÀ-ÖØ-ÞΑ-ΩА-Я"
_SPEAKER = rf"[-–—](?!\d)|>>|&gt;&gt;|[{_CAPITALS}][{_CAPITALS}\d .'#]+:(?=\s)"
_NEW_VOICE = re.compile(rf"(?:{_TAG}|\s)*({_SPEAKER}|<v[ .][^<>]*>)")
_PARTS = re.compile(rf"((?:{_TAG}|{_SPEAKER}|[♪♫\s])*)(.*?)((?:{_TAG}|[♪♫\s])*)", re.S)
_WORD_LETTER = rf"(?!{UNSPACED})\w"
_REOPENED = re.compile(r"<(\w+)([^<>]*)>([^<>]*)</\1>(\s*)<\1\2>")
_SOUND = re.compile(r"(\[)([^\[\]]*)(\])|(\()([^()]*)(\))")


@dataclass
class Turn:
    """What one voice says in one cue. The text is plain; `opening` and `closing` hold what stood around it."""

    opening: str
    text: str
    closing: str
    tags: list[tuple[int, str]] = field(default_factory=list)  # those inside the text, by the letters before them
    is_sound: bool = False  # such as [door slams]

    @property
    def voice(self) -> str:
        """The dash, name or tag that marks the speaker, if any does."""
        found = _NEW_VOICE.match(f"{self.opening} ")
        return found[1] if found else ""

    def styled_words(self) -> dict[int, str]:
        """The words between each opening tag inside the text and a closing one after it, by the opening one's index."""
        letters = [index for index, character in enumerate(self.text) if not character.isspace()]
        return {
            index: self.text[letters[start] : letters[end - 1] + 1]
            for index, ((start, first), (end, second)) in enumerate(pairwise(self.tags))
            if start < end <= len(letters) and _closes(second) and not _closes(first)
        }


def _closes(tag: str) -> bool:
    return tag.startswith(("</", "{/")) or bool(re.fullmatch(r"\{\\[ibu]0\}", tag))


def _turn(marked_up: str, form: str) -> Turn:
    marked_up, count = _READING.sub("", marked_up), 1
    while count:  # <i>one line</i> <i>and the next</i>
        marked_up, count = _REOPENED.subn(r"<\1\2>\3\4", marked_up)
    whole = _PARTS.fullmatch(marked_up)
    assert whole  # every part may be empty
    opening, parts, closing = whole[1], re.split(f"({_TAG})", whole[2]), whole[3]
    texts = [html.unescape(part) if form == "vtt" else part for part in parts[::2]]
    tags = list(zip(accumulate(letter_count(clean(text)) for text in texts), parts[1::2], strict=False))
    text = clean("".join(texts))
    # Styling that covers only the first or the last words is inside the text too.
    if tags and _closes(tags[0][1]) and (last := re.search(f"(?:{_TAG})$", opening)):
        opening, tags = opening[: last.start()], [(0, last[0]), *tags]
    if tags and not _closes(tags[-1][1]) and (first := re.match(_TAG, closing)):
        closing, tags = closing[first.end() :], [*tags, (letter_count(text), first[0])]
    if not text:
        return Turn(marked_up, "", "")
    if not tags and (sound := _SOUND.fullmatch(text)):
        left, inside, right = (group for group in sound.groups() if group is not None)
        return Turn(opening + left, inside.strip(), right + closing, is_sound=True)
    return Turn(opening, text, closing, tags)


def turns_of(lines: list[str], form: str, lang: str) -> list[Turn]:
    """A line starts a turn if it starts with a dash, a name or a voice tag, or if it describes a sound."""
    groups: list[list[str]] = []
    for line in filter(None, map(clean, _LINE_BREAK.split("\n".join(lines)))):
        if not groups or _NEW_VOICE.match(line) or any(_turn(each, form).is_sound for each in (line, groups[-1][-1])):
            groups.append([])
        groups[-1].append(line)
    return [_turn(join_sentences(group, lang), form) for group in groups]


def tag_places(turn: Turn, pieces: list[Piece], translated: dict[str, str]) -> list[int]:
    """After how many letters of the new text each of the turn's inner tags goes.

    Styled words are looked for as they were and as they translate by themselves. If they are not there, the tags
    keep their share of the way through the text.
    """
    text, edges = joined(pieces), [0, *accumulate(letter_count(piece.text) for piece in pieces)]
    places = [min(edges, key=lambda edge: abs(edge - at * edges[-1] / letter_count(turn.text))) for at, _ in turn.tags]
    for index, phrase in turn.styled_words().items():
        spellings = filter(None, (each.strip(" .!?") for each in (phrase, translated.get(phrase, ""))))
        found = (
            re.search(rf"(?<!{_WORD_LETTER}){re.escape(each)}(?!{_WORD_LETTER})", text, re.I) for each in spellings
        )
        if match := next(filter(None, found), None):
            places[index : index + 2] = letter_count(text[: match.start()]), letter_count(text[: match.end()])
        elif places[index] == places[index + 1]:  # the styling must not vanish
            first = min(edges.index(places[index]), len(edges) - 2)
            places[index : index + 2] = edges[first : first + 2]
    return list(accumulate(places, max))


def restyled(turn: Turn, lines: list[str], places: list[int], form: str) -> str:
    """The lines with the turn's styling around and inside them."""
    text, parts, done = "\n".join(lines), [], 0
    letters = [index for index, character in enumerate(text) if not character.isspace()]
    for place, (_, tag) in zip(places, turn.tags, strict=True):
        # A closing tag clings to the word before it, and any other to the word after.
        is_after = place and (_closes(tag) or place == len(letters))
        index = max(done, letters[place - 1] + 1 if is_after else letters[place])
        parts += [escaped(text[done:index], form), tag]
        done = index
    return "".join([turn.opening, *parts, escaped(text[done:], form), turn.closing])
