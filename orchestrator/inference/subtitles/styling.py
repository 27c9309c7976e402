"""Takes the styling out of a cue's text, and puts it back around other words."""

import html
import re
import unicodedata
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from orchestrator.inference.grouping import runs
from orchestrator.inference.subtitles.files import Form, Subtitle, are_subtitles, escaped, read_subtitles
from orchestrator.inference.subtitles.line_breaking import Piece, joined, letter_count
from orchestrator.inference.subtitles.rules import Screen
from orchestrator.text.languages import UNSPACED, language
from orchestrator.text.lines import clean
from orchestrator.text.sentences import join_sentences

# <i>, <font color="red">, <v Anna>, <c.loud>, <00:01.500>, and in braces {\an8}, {y:i} or one of ASS's comments.
_TAG = r"</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{[^{}]*\}"
_LINE_BREAK = re.compile(r"\n|<[bB][rR] ?/?>|\\N")
_NOTE = r"[♪♫♩♬]|(?<![^\s>}])#(?![^\s<{])"  # of a song. Teletext has only the #
_OPENS_SONG, _CLOSES_SONG = re.compile(rf"(?:{_TAG}|[-–—\s])*+(?:{_NOTE})"), re.compile(rf"(?:{_NOTE})(?:{_TAG}|\s)*+$")
_READING = re.compile(r"<rt[ .>].*?(?:</rt>|(?=</ruby>))|</?ruby[^<>]*>")  # of characters that will be gone
_CAPITALS = "A-ZÀ-ÖØ-ÞΑ-ΩА-Я"
_SPEAKER = rf"[-–—](?!\d)|>>|&gt;&gt;|[{_CAPITALS}][{_CAPITALS}\d .'#]+:(?=\s)"
_NEW_VOICE = re.compile(rf"(?:{_TAG}|\s)*({_SPEAKER}|<v[ .][^<>]*>)")
_PARTS = re.compile(rf"((?:{_TAG}|{_SPEAKER}|{_NOTE}|\s)*+)((?>{_TAG}|.)*?)((?:{_TAG}|{_NOTE}|\s)*+)", re.S)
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

    @property
    def starts_song_line(self) -> bool:
        return bool(_OPENS_SONG.match(self.opening))

    @property
    def ends_song_line(self) -> bool:
        return bool(_CLOSES_SONG.search(self.closing))

    def styled_words(self) -> dict[int, str]:
        """The words between each opening tag inside the text and a closing one after it, by the opening one's index."""
        letters = [index for index, character in enumerate(self.text) if not character.isspace()]
        return {
            index: self.text[letters[start] : letters[end - 1] + 1]
            for index, ((start, first), (end, second)) in enumerate(pairwise(self.tags))
            if start < end <= len(letters) and _closes(second) and not _closes(first)
        }


def _closes(tag: str) -> bool:
    return tag.startswith(("</", "{/")) or bool(re.fullmatch(r"\{(\\([ibus]0?|r|1?c))+\}", tag))


def _lines(lines: list[str], form: Form) -> list[str]:
    text = "\n".join(lines)
    return list(filter(None, map(clean, _LINE_BREAK.split(re.sub(r"\\[hn]", " ", text) if form == "ass" else text))))


def _plain(marked_up: str, form: Form) -> str:
    text = re.sub(_TAG, "", _READING.sub("", marked_up))
    return clean(html.unescape(text) if form == "vtt" else text)


def screen_of(cue: Subtitle, form: Form) -> Screen:
    """A cue as it is seen, without its markup."""
    return Screen(cue.start, cue.end, [text for line in _lines(cue.lines, form) if (text := _plain(line, form))])


def plain_cues(lines: list[str], name: str) -> list[Screen] | None:
    """The cues that have text, in the order of time. None if neither the lines nor the name are those of subtitles."""
    if not are_subtitles(lines, name):
        return None
    file = read_subtitles(lines, name)
    screens = (screen_of(cue, file.form) for cue in file.cues)
    return sorted((screen for screen in screens if screen.lines), key=lambda screen: screen.start)


def directed(line: str, lang: str, form: Form) -> str:
    """Players lay a line out by its first letter, so a Latin name would turn a right-to-left line round."""
    if not language(lang).right_to_left:
        return line
    directions = map(unicodedata.bidirectional, _plain(line, form))
    if next((each for each in directions if each in ("L", "R", "AL")), None) != "L":
        return line
    return re.sub(f"^(?:{_TAG})*", "\\g<0>\N{RIGHT-TO-LEFT MARK}", line)


def _turn(marked_up: str, form: Form) -> Turn:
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


def _starts_turn(before: str, line: str, form: Form) -> bool:
    is_sung = _CLOSES_SONG.search(before) or _OPENS_SONG.match(line)
    return bool(is_sung or _NEW_VOICE.match(line)) or any(_turn(each, form).is_sound for each in (before, line))


def turns_of(lines: list[str], form: Form, lang: str) -> list[Turn]:
    """A line starts a turn if it starts with a dash, a name or a voice tag, or if it is a sound or a line of a song."""
    groups = runs(_lines(lines, form), lambda group, line: _starts_turn(group[-1], line, form))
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


def restyled(turn: Turn, lines: list[str], places: list[int], form: Form) -> list[str]:
    """The lines with the turn's styling around and inside them."""
    text, parts, done = "\n".join(lines), [], 0
    letters = [index for index, character in enumerate(text) if not character.isspace()]
    for place, (_, tag) in zip(places, turn.tags, strict=True):
        # A closing tag clings to the word before it, and any other to the word after.
        is_after = place and (_closes(tag) or place == len(letters))
        index = max(done, letters[place - 1] + 1 if is_after else letters[place])
        parts += [escaped(text[done:index], form), tag]
        done = index
    return "".join([turn.opening, *parts, escaped(text[done:], form), turn.closing]).split("\n")
