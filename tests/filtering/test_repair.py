import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.filtering.repair import is_tokenized, repaired
from orchestrator.text.lines import clean


@pytest.mark.parametrize(
    "text", ["Die Straße führt über Ägypten.", "Aquí está él", "voilà tout", "Это дом.", "It’s “so”"]
)
@pytest.mark.parametrize("code_page", ["latin-1", "sloppy-windows-1252"])
def test_mojibake_is_undone(text, code_page):
    assert repaired(text.encode().decode(code_page), False) == text


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('<p class="x">A <b>bold</b>ly<br/>said</p>', "A boldly said"),
        ("Tom &amp; Jerry&#39;s &amp;quot;caf&eacute;&quot;&nbsp;x", 'Tom & Jerry\'s "café" x'),
        ("&lt;i&gt;Yes&lt;/i&gt; &amp;amp; no", "Yes & no"),
        ("one&#10;line&#9;only", "one line only"),
    ],
)
def test_entities_and_tags_go(line, expected):
    assert repaired(line, False) == expected


@pytest.mark.parametrize(
    "line", ["a <b and c> d", "an <unk> in <file>", "R&D; x?a=1&copy=2 &notes;", "NÃO É SÃO", "Ñande ñe'ẽ g̃uahẽ", "«é»"]
)
def test_text_that_only_looks_damaged_stays(line):
    assert repaired(line, False) == clean(line)


def test_tokenized_text_keeps_its_own_escapes_only():
    lines = ["it &apos;s a &quot; caf&eacute; &quot; &#91; 1 &#93; .", "yes ."]
    assert is_tokenized(lines) and not is_tokenized(["Yes.", "No.", "Well ."]) and not is_tokenized([])
    assert repaired(lines[0], True) == "it &apos;s a &quot; café &quot; &#91; 1 &#93; ."


@settings(derandomize=True, max_examples=50)
@given(st.text("xyä&\"'<> 字"))
def test_escaped_text_comes_back(text):
    assert repaired(html.escape(text), False) == clean(text)
