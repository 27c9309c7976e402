"""Numbers, terms and clauses that a model loses, and the confidence in what it writes."""

import pytest
from helpers import write
from stand_in_models import scripted, word_for_word

from orchestrator.errors import OrchestratorError
from orchestrator.inference.safeguards.glossary import Glossary, read_glossaries
from orchestrator.inference.safeguards.numbers import numbers_in
from orchestrator.inference.safeguards.translator import Safeguarded
from orchestrator.inference.text_models import Translator
from orchestrator.text.direction import Direction
from orchestrator.toolkits.decoding.line_translator import Oddities

EN_DE = Direction("en", "de")


def translated(answer, line, glossary=None, direction=EN_DE):
    terms = Glossary(glossary.items(), direction) if glossary else None
    return Translator(Safeguarded(scripted(answer, direction), terms)).translate([line])[0]


@pytest.mark.parametrize(
    ("source", "output", "is_kept"),
    [
        *(("1,234,567.89", each, True) for each in ("1.234.567,89", "1 234 567,89", "1234567,89", "1,234,567.89")),
        *(("1,234,567.89", each, False) for each in ("1 234.67.89", "1.234.567.89", "123.456.789", "viel")),
        *(("1,234 m", "1,234 m", False), ("1,000", "100", False), ("3.50", "3,5", True), ("3.5", "35", False)),
        *(("version 3.5.1", "Version 3.5.1", True), ("version 3.5.1", "Version 3.51", False), ("42", "٤٢", True)),
        *(("25 men", "fünfundzwanzig Männer", True), ("the 3rd", "der dritte", True), ("5 men", "6 Männer", False)),
        *(("at 8:30 pm", "um 20.30 Uhr", True), ("at 10.30", "um 10:30", True), ("the 1990s", "die 90er", True)),
        *(("1,500,000", "1,5 Millionen", True), ("15 million", "1,5 Millionen", False), ("in 2013", "2031", False)),
        *(("12/25/2013", each, True) for each in ("25.12.2013", "25. Dezember 2013", "12/25/2013")),
        ("12/25/2013", "12./25.2013", False),
    ],
)
def test_a_number_is_judged_by_its_value(source, output, is_kept):
    assert all(number.is_in(output) for number in numbers_in(source, EN_DE)) == is_kept


@pytest.mark.parametrize(("target", "wanted"), [("de", "1.234.567,89"), ("fr", "1 234 567,89"), ("sw", "1,234,567.89")])
def test_a_garbled_number_is_written_as_the_target_language_does(target, wanted):
    found = translated(lambda _: "Summe: 1 234.67.89 Dollar", "Total: 1,234,567.89 dollars", None, ("en", target))
    assert found == f"Summe: {wanted} Dollar"


def test_a_dropped_number_comes_back():
    assert translated(lambda _: ["Zimmer frei", "Zimmer 405 frei"], "Room 405 free") == "Zimmer 405 frei"
    assert translated(lambda _: "Zimmer frei", "Room 405 free") == "Zimmer 405 frei"


def test_a_sentence_that_stops_early_is_translated_in_parts():
    words = [f"{kind} {thing}" for kind in ("old", "new") for thing in ("bridge", "school", "shop", "park", "zoo")]
    line = "They said " + ", ".join(f"that the {word} would close" for word in words) + "."

    def tiring(text):
        said = ", ".join(text.split(", ")[:5]).replace("that", "dass").rstrip(".,")
        return f"{said[0].upper()}{said[1:]}."

    assert translated(tiring, line) == line.replace("that", "dass")


@pytest.mark.parametrize(
    ("first_part", "is_taken"),
    [("Als der Abend über die kleine Stadt kam.", True), ("Am Abend im Ort, spät am Abend im Ort, ja.", False)],
)
def test_parts_that_only_repeat_themselves_do_not_replace_the_whole(first_part, is_taken):
    first, second = "When the evening came to the small town,", "all of the shops were shut."
    line, whole = f"{first} {second}", "Abends waren alle Läden zu."
    answers = {line: whole, first: first_part, second: "Waren alle Läden geschlossen."}
    in_parts = f"{first_part[:-1]}, waren alle Läden geschlossen."
    assert translated(answers.get, line).lower() == (in_parts if is_taken else whole).lower()


def test_a_language_that_is_merely_shorter_keeps_its_whole_translation():
    def terse(text):
        return text[: len(text) * 2 // 3].strip()

    line = "When the evening came to the town, all of the shops were shut"
    assert translated(terse, line) == terse(line)


def test_what_stays_far_too_short_is_reported():
    oddities = Oddities()
    Safeguarded(scripted(lambda _: "J")).translate([(7, "This is a sentence of quite some length")], oddities)
    assert oddities.warnings() == ["the output is far shorter than the input, and may lack part of it: line 7"]


def test_lines_share_batches_and_not_results():
    model, lines = scripted(word_for_word(a="ein")), ["a {b} c", "a 1,234 c", "", "A <b>a</b> c. Go a."]
    together = Translator(Safeguarded(model)).translate(lines)
    assert len(model.decoder.batches) == 1
    assert together == [Translator(Safeguarded(model)).translate([line])[0] for line in lines]


@pytest.mark.parametrize("output", ["Die Fakturen sind da.", "Die Sammelfaktura ist da.", "DIE FAKTURA IST DA."])
def test_a_term_that_is_right_is_left_alone(output):
    assert translated(lambda _: [output, "Die Faktura ist da."], "The invoices came.", {"invoice": "Faktura"}) == output


@pytest.mark.parametrize(
    "answer",
    [
        lambda _: ["Die Rechnung kam.", "Die Faktura kam."],
        word_for_word(The="Die", invoice="Rechnung", came="kam"),
        word_for_word(The="Die", invoice="Rechnung", Faktura="Fracht", came="kam"),
        lambda text: "Die kam." if text == "The came." else "Die Rechnung kam.",
    ],
)
def test_a_term_gets_in_however_little_the_model_helps(answer):
    assert translated(answer, "The invoice came.", {"invoice": "Faktura"}) == "Die Faktura kam."


def test_a_term_that_the_model_cannot_read_or_that_is_broken_up():
    model = scripted(str, alphabet=frozenset("abcdefghijklmnopqrstuvwxyzAIZXY ,."))
    terms = Glossary({"Łódź": "Lodsch", "heart attack": "Infarkt"}.items(), EN_DE)
    lines = ["In <b>Łódź</b>.", "A heart {x} attack, a heart, attack."]
    assert Translator(Safeguarded(model, terms)).translate(lines) == ["In <b>Lodsch</b>.", lines[1]]


def test_which_terms_a_sentence_has():
    entries = {
        "heart": "Herz",
        "heart attack": "Infarkt",
        "Apple": "Apple",
        "part": "Teil",
        "C++": "C++",
        "東京": "Tokio",
    }
    text = "Heart attacks, an apple, a party, parts of C and C++, and Apple in 東京都."
    found = Glossary(entries.items(), EN_DE).terms_in(text)
    assert [text[term.start : term.end] for term in found] == ["Heart attacks", "parts", "C++", "Apple", "東京"]


def test_a_glossary_is_a_table_like_any_other(tmp_path):
    path = write(tmp_path / "terms.csv", "\ufeffNote;English;de-DE;fr\r\nx;invoice;Faktura;\r\n;invoice;Beleg;note\r\n")
    found = read_glossaries(path, [EN_DE, Direction("en", "fr"), Direction("en", "ro")])
    targets = {direction.target: terms.terms_in("an invoice")[0].targets for direction, terms in found.items()}
    assert targets == {"de": ["Faktura", "Beleg"], "fr": ["note"]}
    with pytest.raises(OrchestratorError, match="needs a header that names its languages: en, ro"):
        read_glossaries(path, [Direction("en", "ro")])


def test_copied_and_shortened_output_has_little_confidence():
    answers = {"asdf qwer zxcv": "asdf qwer zxcv", "A small house here": "Ein", "It is small.": "Es ist klein."}
    translator = Translator(scripted(answers.get))
    found = translator.scored_candidates(["It is small. It is small.", "asdf qwer zxcv", "A small house here", ""], 1)
    right, gibberish, short, empty = (best for (best,) in found)
    assert gibberish.score > right.score
    assert (right.confidence > 0.9, gibberish.confidence, short.confidence < 0.3, empty.confidence) == (
        True,
        0,
        True,
        1,
    )
