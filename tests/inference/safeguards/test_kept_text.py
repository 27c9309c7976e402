"""Addresses, placeholders, tags, emoji and capitals, with models that treat them badly."""

import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_in_models import scripted, word_for_word

from orchestrator.inference.safeguards.translator import Safeguarded
from orchestrator.text.lines import clean
from orchestrator.text.tokenizing.tokenizers import Spaces
from orchestrator.toolkits.decoding.decoders import Candidate
from orchestrator.toolkits.decoding.line_translator import Oddities

GERMAN = word_for_word(See="Siehe", now="jetzt", the="die", en="de", name="Name", file="Datei", Open="Öffne", red="rot")
LETTERS = frozenset(string.ascii_letters + string.digits + " .,!'")


def translated(model, line, oddities=None):
    return Safeguarded(model).translate([(1, line)], oddities or Oddities())[0][0].text


def shouting(text):
    """It changes every small letter, and copies capitals and digits."""
    return re.sub("[a-z]", "u", text)


@pytest.mark.parametrize(
    "kept",
    [
        *("https://example.org/en/the-file?name=red#now", "https://example.org/wiki/Bridge_(game)", "www.the.org"),
        *("the.red.file@example.org", "example.org/en/red", "the-file.txt", "/usr/the/file", r"C:\the\file"),
        *("@the_name", "#red", "--the-file", "the_name", "`open the file`", "<code>the file</code>", "<a@b.org>"),
        *("{name}", "{{ name }}", "${name}", "%{name}", "{0:.2f}", "{}", "%s", "%(name)s", "%1$s", "%.2f", "%1"),
        *("$name", "%NAME%", "{n, plural, one {# file} other {# files}}", "%s%s", "%dpx", '<b translate="no">a</b>'),
        *("🍕", "👨‍👩‍👧", "👍🏽", "🇩🇪", "1️⃣", "❤️"),
    ],
)
def test_what_is_no_prose_comes_out_unchanged(kept):
    assert translated(scripted(shouting), f"See {kept} now, or {kept}.") == f"Suu {kept} uuu, uu {kept}."


def test_a_span_moves_with_its_stand_in():
    model = scripted(lambda text: " ".join(reversed(text.split())))
    assert translated(model, "from {one} to {two}") == "{two} to {one} from"


def test_spans_are_placed_by_us_if_the_model_copies_nothing():
    model = scripted(lambda text: "Schreib uns heute, und warte dann.")
    found = translated(model, "Write to a@b.org today, and {name} waits then.")
    assert found == "Schreib uns a@b.org heute, und {name} warte dann."


@pytest.mark.parametrize(
    ("line", "wanted", "asked"),
    [
        ("Open the file. 🍕 See the name.", "Öffne die Datei. 🍕 Siehe die Name.", ["Open the file.", "See the name."]),
        ("🎉 Open now! 🎉🎉", "🎉 Öffne jetzt! 🎉🎉", ["Open now!"]),
        ("<i>Open now.</i> <b>See.</b>", "<i>Öffne jetzt.</i> <b>Siehe.</b>", ["Open now.", "See."]),
        ("<li>Open</li><li>See</li>", "<li>Öffne</li><li>Siehe</li>", ["Open", "See"]),
        (r"Open now\nSee now", r"Öffne jetzt\nSiehe jetzt", ["Open now", "See now"]),
        ("See {name}. Open now.", "Siehe {name}. Öffne jetzt.", ["See ZX.", "Open now."]),
        ("Open<br>now", "Öffne<br> jetzt", ["Open now"]),
        ("👍 12:30", "👍 12:30", []),
    ],
)
def test_markup_and_emoji_hide_no_sentence(line, wanted, asked):
    model = scripted(GERMAN)
    assert translated(model, line) == wanted
    assert model.decoder.batches == [asked] * bool(asked)


def test_tags_follow_their_words():
    answers = {"Open the red file.": "Die rote Datei öffnen.", "Open": "Öffnen", "red": "rot"}
    found = translated(scripted(answers.get), '<b>Open</b> the <a href="/en?a>b">red</a> file.')
    assert found == 'Die <a href="/en?a>b">rote</a> Datei <b>öffnen</b>.'


def test_what_the_model_cannot_read_stays_and_plainer_punctuation_stands_in():
    model, oddities = scripted(GERMAN, alphabet=LETTERS), Oddities()
    assert translated(model, "See Łukasz’s 東京 (now) a < b™?", oddities) == "Siehe Łukasz’s 東京 (jetzt) a < b™?"
    assert translated(model, "Don’t see…") == "Don't see..."
    assert oddities.unseen == set("Ł東京") and set("".join(map("".join, model.decoder.batches))) <= LETTERS


def test_a_model_of_words_gets_its_unknown_words_back():
    known = {"we": "wir", "met": "trafen", "in": "in"}
    model = scripted(
        lambda text: " ".join(known.get(word, "<unk>") for word in text.split()),
        tokenizer=Spaces(),
        vocabulary=frozenset(known),
        spells=False,
    )
    assert translated(model, "we met Okonkwo in {city}") == "wir trafen Okonkwo in {city}"
    assert translated(model, "we met 1,234 in 3.5") == "wir trafen 1.234 in 3.5"


@pytest.mark.parametrize(
    ("line", "target", "wanted"),
    [
        ("OPEN THE FILE {name}, I SAID.", "de", "ÖFFNE DIE DATEI {name}, I SAID."),
        ("See. OPEN THE FILE!", "de", "Siehe. ÖFFNE DIE DATEI!"),
        ("OPEN THE FILE", "tr", "ÖFFNE DİE DATEİ"),
        ("See the NATO file.", "de", "Siehe die NATO Datei."),
    ],
)
def test_capitals_are_translated_as_normal_text(line, target, wanted):
    assert translated(scripted(GERMAN, ("en", target)), line) == wanted


def test_common_words_in_capitals_inside_a_sentence():
    class Pieces(Spaces):
        def split(self, line):
            return re.findall("[A-Z]?[a-z]+|.", line)

        def join(self, tokens):
            return "".join(tokens)

    assert translated(scripted(GERMAN, tokenizer=Pieces()), "See THE FILE now") == "Siehe DIE DATEI jetzt"


def test_special_tokens_are_never_written():
    model = scripted(str, tokenizer=Spaces())
    model.decoder.search = lambda *_: [[Candidate(["<s>", "a", "<blank>", "<lang:de>", "<extra_id_3>", "b"], -1)]]
    assert model.translate([(1, "x")], Oddities())[0][0].text == "a b"


SPANS = ["{a}", "%s", "<b>", "</b>", "<i>", "</i>", "<p>", "<br/>", "🍕", "https://e.org/x", "Ж", "\U000f0000"]
WORDS = ["Go", "on", "NOW", "STOP", "it.", ",", "?", "7", "1,234.5", "(", "A."]


@given(
    st.lists(st.tuples(st.sampled_from(SPANS + WORDS), st.sampled_from([" ", " ", ""])), max_size=12),
    st.sampled_from([str, shouting, lambda text: "", lambda text: "Etwas anderes.", lambda text: text[::-1]]),
)
def test_no_span_is_ever_lost_or_doubled(parts, answer):
    line = clean("".join(part + (" " if "://" in part or part == "Ж" else gap) for part, gap in parts))
    found = translated(scripted(answer, alphabet=LETTERS), line)
    assert [found.count(span) for span in SPANS] == [line.count(span) for span in SPANS]
    assert not re.search("[\U000f0001-\U0010ffff]|:capitals", found)
