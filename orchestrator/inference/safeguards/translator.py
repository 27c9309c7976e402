"""A line's way through the safeguards. Each asks the model again only if its first answer fails a check."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from orchestrator.inference.safeguards import capitals, completeness, placing
from orchestrator.inference.safeguards.glossary import Glossary, Term
from orchestrator.inference.safeguards.numbers import Number, mended, numbers_in
from orchestrator.inference.safeguards.rounds import Answer, Task, finished, together
from orchestrator.inference.safeguards.spans import HIDDEN, Role, Spans
from orchestrator.inference.safeguards.stand_ins import readable, with_stand_ins
from orchestrator.text.languages import language
from orchestrator.text.sentences import split_sentences
from orchestrator.text.tokenizing.tokenizers import UNKNOWN
from orchestrator.toolkits.decoding.line_translator import (
    UNSPELLED,
    LineTranslator,
    Numbered,
    Oddities,
    Translation,
    combined,
)

_LONGEST_SENTENCE, _MOST_SPANS_AND_NUMBERS = 2000, 40  # the checks take quadratic time in these
Found = list[Translation]
Ask = Callable[[int, list[str]], list[Answer]]


def _is_too_long(text: str) -> bool:
    return len(text) > _LONGEST_SENTENCE or len(re.findall(rf"{HIDDEN}|\d+", text)) > _MOST_SPANS_AND_NUMBERS


def _replaced(text: str, needs: Sequence[Term | Number], new: Sequence[str]) -> str:
    for need, word in sorted(zip(needs, new, strict=True), key=lambda each: -each[0].start):
        text = text[: need.start] + word + text[need.end :]
    return text


@dataclass
class _Line:
    model: LineTranslator
    glossary: Glossary | None
    number: int
    oddities: Oddities
    spans: Spans = field(default_factory=Spans)

    def _terms(self, text: str) -> list[Term]:
        return self.glossary.terms_in(text) if self.glossary else []

    def _complete(self, text: str) -> Task[Found]:
        answer = yield from completeness.complete(text, self.model.codec.direction)
        self.oddities.long_inputs += [self.number] * answer.was_too_long
        self.oddities.cut_outputs += [self.number] * answer.is_cut
        found = sorted((each for each in answer.candidates if each.text), key=lambda each: UNSPELLED in each.text)
        return found or [Translation(text, answer.candidates[0].score, 0.0)]

    def _faithful(self, text: str) -> Task[Found]:
        """Translations with the text's numbers and terms. The less the model is interfered with, the better it reads.

        So its own candidates come first. Then it gets the terms that it missed in the target language, which it
        often copies and inflects. Then what it missed is hidden from it, and at last all of them are.
        """
        translate = partial(with_stand_ins, model=self.model, spans=self.spans, translate=self._complete)
        terms, numbers = self._terms(text), numbers_in(text, self.model.codec.direction)
        numbers = [each for each in numbers if not any(t.start < each.end and each.start < t.end for t in terms)]
        needs: list[Term | Number] = [*terms, *numbers]

        def missed(candidate: Translation) -> list[Term | Number]:
            return [need for need in needs if not need.is_in(self.spans.shown(candidate.text, Role.WORD))]

        def hidden(some: list[Term | Number]) -> str:
            return _replaced(text, some, [self.spans.hide(need.written, Role.WORD) for need in some])

        def meeting_all(found: Found) -> Found:
            found = [each._replace(text=mended(numbers, each.text)) for each in found]
            return [each for each in found if not missed(each)]

        first = yield from translate(text)
        if found := meeting_all(first):
            return found
        lacking = missed(first[0]._replace(text=mended(numbers, first[0].text)))
        switched = _replaced(text, lacking, [each.written for each in lacking])
        hints = [switched] * all(isinstance(each, Term) and self.model.can_read(each.written) for each in lacking)
        for hint in hints + [hidden(lacking)] * (lacking != needs):
            if found := meeting_all((yield from translate(hint))):
                return found
        return (yield from translate(hidden(needs)))

    def _spellings(self, phrase: str) -> Task[list[str]]:
        return [phrase, *(each.text for each in (yield from self._faithful(phrase)))]

    def _sentence(self, text: str) -> Task[Found]:
        """The model sees neither tags nor ornaments. A pair of tags goes around its words' own translation."""
        spans, target = self.spans, self.model.codec.direction.target
        if not any(map(str.isalpha, text)):
            return [Translation(text, 0.0, 1.0)]
        text = capitals.in_normal_case(text, self.model, spans)
        unknown = [term for term in self._terms(text) if not self.model.can_read(text[term.start : term.end])]
        text = _replaced(text, unknown, [spans.hide(term.written, Role.WORD) for term in unknown])
        # A number that the model cannot read would come out as it is, and 1,234 is another number in German.
        numbers = [each for each in numbers_in(text, self.model.codec.direction) if not each.text.isdecimal()]
        misread = [each for each in numbers if not (self.model.can_read(each.text) or each.is_in(each.text))]
        text = _replaced(text, misread, [spans.hide(number.written, Role.WORD) for number in misread])
        text = readable(text, self.model, spans, self.oddities.unseen)
        if re.search(HIDDEN, text):
            text = self._with_ornaments_as_tags(text)
        plain, marks = placing.lifted(text, spans.having(Role.TAG), spans)
        styled = {(marks[first].at, marks[last].at) for first, last in placing.pairs(marks, spans)}
        inner = [
            (a, b) for a, b in styled if placing.WORD.search(plain, a, b) and placing.WORD.search(plain[:a] + plain[b:])
        ]
        asked: list[Task] = [self._faithful(plain), *(self._spellings(plain[a:b].strip()) for a, b in inner)]
        found, *spellings = yield from together(asked)

        def marked(output: str) -> str:
            places = (
                placing.located(each, output, a / len(plain)) for (a, _), each in zip(inner, spellings, strict=True)
            )
            known = {stretch: place for stretch, place in zip(inner, places, strict=True) if place}
            if marks and marks[-1].at == len(plain) and spans[marks[-1].character].text in "?!":
                output = output.removesuffix(".")
            output = spans.shown(placing.put_back(marks, plain, output, spans, known), Role.WORD)
            return capitals.with_capitals(output, target, spans).replace(UNKNOWN.upper(), UNKNOWN)

        self.oddities.short_outputs += [self.number] * completeness.is_far_too_short(plain, found[0].text)
        return [each._replace(text=marked(each.text)) for each in found]

    def _with_ornaments_as_tags(self, text: str) -> str:
        is_symbol, is_silent = self.spans.having(Role.SYMBOL), self.spans.having(Role.SYMBOL, Role.TAG)
        inside = [index for index, each in enumerate(text) if each != " " and not is_silent(each)] or [len(text)]
        return "".join(
            self.spans.hide(self.spans[each].text, Role.TAG)
            if is_symbol(each) and not inside[0] < index < inside[-1]
            else each
            for index, each in enumerate(text)
        )

    def _sentence_ends(self, block: str) -> list[int]:
        """Tags and symbols do not hide the end of a sentence, and stay with it unless they cling to the next."""
        is_silent, is_noun = self.spans.having(Role.SYMBOL, Role.TAG), self.spans.having(Role.NOUN)
        seen = [index for index, each in enumerate(block) if each != " " and not is_silent(each)]
        spoken = "".join(
            "0" if is_noun(each) else each if not is_silent(each) else " " * (block[index - 1 : index] in (*".!?",))
            for index, each in enumerate(block)
        )
        ends, count = [], 0
        for sentence in split_sentences(spoken, self.model.codec.direction.source)[:-1]:
            count += len(sentence.replace(" ", ""))
            end, start = seen[count - 1] + 1, seen[count]
            closers = (i + 1 for i in range(end, start) if re.match("</|\\[/|[^<[ ]", self.spans.shown(block[i])))
            ends.append(max(closers, default=end))
        return [*ends, len(block)]

    def _units(self, text: str) -> list[str]:
        """The sentences and the breaks between them, each with the spaces before it."""
        breaks = "".join(set(filter(self.spans.having(Role.BREAK), text)))
        units = []
        for block in re.split(f"([{breaks}])", text) if breaks else [text]:
            ends = self._sentence_ends(block) if self.model.by_sentence else [len(block)]
            units += [block[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        while any(map(_is_too_long, units)):
            self.oddities.long_inputs.append(self.number)
            cut = (completeness.halves(unit, True) if _is_too_long(unit) else [unit] for unit in units)
            units = [" " * index + part for parts in cut for index, part in enumerate(parts)]
        return list(filter(None, units))

    def translated(self, line: str, n_best: int) -> Task[Found]:
        units, gap = self._units(self.spans.hidden(line)), language(self.model.codec.direction.target).sentence_gap
        is_markup = self.spans.having(Role.BREAK, Role.TAG)

        def joined(outputs: list[str]) -> str:
            text = ""
            for unit, output in zip(units, outputs, strict=True):
                at_markup = is_markup(text[-1:]) or is_markup(output[:1])
                is_spaced = unit.startswith(" ") if at_markup else gap or " " in output
                text += " " * bool(is_spaced and text[-1:] not in " ") + output
                text += " " * (unit.endswith(" ") and bool(output))
            return self.spans.shown(text.strip())

        parts = yield from together(self._sentence(unit.strip()) for unit in units)
        found = combined(parts, joined, n_best)
        self.oddities.unspelled += [self.number] * (UNSPELLED in found[0].text and UNSPELLED not in line)
        self.oddities.unknown_words += [self.number] * (UNKNOWN in found[0].text and UNKNOWN not in line)
        return found


@dataclass(frozen=True)
class Safeguarded:
    """Translates as a LineTranslator does, and keeps what that would lose."""

    model: LineTranslator
    glossary: Glossary | None = None

    def answers(self, n_best: int, texts: list[str]) -> list[Answer]:
        """The whole beam, since a candidate further down may pass a check that the best one fails."""
        model, oddities = replace(self.model, by_sentence=False), Oddities()
        found = model.translate(list(enumerate(texts)), oddities, max(n_best, model.search.beam_size))
        long, cut = set(oddities.long_inputs), set(oddities.cut_outputs)
        return [Answer(candidates, index in long, index in cut) for index, candidates in enumerate(found)]

    def translate(self, lines: Numbered, oddities: Oddities, n_best: int = 1, ask: Ask | None = None) -> list[Found]:
        """`ask` is another way to `answers`, such as one that shares batches between threads."""
        tasks = (_Line(self.model, self.glossary, number, oddities).translated(line, n_best) for number, line in lines)
        return finished(together(tasks), partial(ask or self.answers, n_best))
