"""Text in capitals, which models have seldom seen, goes to them in normal case."""

import regex

from orchestrator.inference.safeguards.spans import HIDDEN, Role, Spans
from orchestrator.text.languages import language, lower
from orchestrator.toolkits.decoding.line_translator import LineTranslator

_START, _END = "<:capitals>", "</:capitals>"  # no real tag has this name
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:['’]\p{L}+)?")
_CAPITAL_WORD = r"\p{Lu}[\p{Lu}\p{M}]*(?:['’]\p{Lu}+)?\b"
_RUN = regex.compile(rf"\b(?=\p{{Lu}}{{2}}){_CAPITAL_WORD}(?:,? {_CAPITAL_WORD})*(?<=\p{{Lu}}['’]?\p{{Lu}})")
_LONGEST_ACRONYM = 5


def _cost(word: str, model: LineTranslator) -> int:
    """A model has the fewest pieces for the spelling that it saw most."""
    return len(model.codec.source_tokens(word)) if model.can_read(word) else 100


def _recased(text: str, model: LineTranslator, opens_sentence: bool) -> str:
    lang, first = model.codec.direction.source, _WORD.search(text)

    def usual(word: regex.Match[str]) -> str:
        small = lower(word[0], lang)
        titled = word[0][0] + lower(word[0][1:], lang)
        is_first = opens_sentence and first is not None and word.start() == first.start()
        if is_first or regex.split("['’]", small)[0] in language(lang).capital_words.split():
            return titled
        return min((small, titled, word[0]), key=lambda spelling: _cost(spelling, model))

    return str(_WORD.sub(usual, text))


def in_normal_case(sentence: str, model: LineTranslator, spans: Spans) -> str:
    """The sentence with a pair of hidden tags around each stretch that was in capitals. Acronyms stay."""

    def tagged(text: str) -> str:
        return spans.hide(_START, Role.TAG) + text + spans.hide(_END, Role.TAG)

    def run(found: regex.Match[str]) -> str:
        words = _WORD.findall(found[0])
        usual = _recased(found[0], model, not _WORD.search(sentence, 0, found.start()))
        cost, own_cost = (sum(_cost(word, model) for word in each) for each in (_WORD.findall(usual), words))
        are_common_words = len(found[0]) > _LONGEST_ACRONYM and cost <= min(1.5 * len(words), own_cost / 1.5)
        return tagged(usual) if are_common_words else str(found[0])

    if sentence.isupper() and regex.search(r"\p{Lu}{2}", sentence) and not regex.search(r"\p{Lo}", sentence):
        return tagged(_recased(sentence, model, opens_sentence=True))
    return str(_RUN.sub(run, sentence))


def with_capitals(text: str, lang: str, spans: Spans) -> str:
    """The reverse, for the translation."""

    def upper(found: regex.Match[str]) -> str:
        return str(found[1].replace("i", "İ") if language(lang).dotless_i else found[1]).upper()

    if not regex.search(HIDDEN, text):
        return text
    return str(regex.sub(f"{spans.hide(_START, Role.TAG)}(.*?){spans.hide(_END, Role.TAG)}", upper, text))
