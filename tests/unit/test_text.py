import gzip
import io
import random
import subprocess
import unicodedata

import pytest
from helpers import PROGRAM, cli, write
from hypothesis import given
from hypothesis import strategies as st

from orchestrator import OrchestratorError, normalize, score
from orchestrator.text import names, tokenizers
from orchestrator.text.lines import clean, raw_batches, read_lines
from orchestrator.text.noise import Mishearing
from orchestrator.text.sentences import split_sentences

ALPHABETS = {
    "ru": "абвгдеёжзийщъыьэюяЁЖ", "uk": "ґєіїйщь’Ї", "be": "ўіё'дзЎ", "be-x-old": "ўґь’ё", "bg": "ъщѝюЪ",
    "sr": "ђјљњћџЂ", "mk": "ѓѕјќџѐЃ", "el": "αάϊΐςσΣΏ", "ka": "აბგდევზთჯჰ", "ko": "김민준박서ㄱ·",
    "he": "אבגךםשׁ׳״־", "ar": "ابتةءأإَّـ", "fa": "پچژگکی\u200c۱", "en": "aZé'.-<>▁￨￭｟｠U+0",
}  # fmt: skip
TRICKY = st.lists(
    st.sampled_from(
        [*"aI'’ -–.,:$€%&°_059²İß\u0301\u200c\u00a0\r\u2028", "Mr", "3rd", " 'd", "o", "am ", "Uhr", "e.g.", "1999"]
    )
).map("".join)
ANY_TEXT = TRICKY | st.text()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I’d say: “Well-known—isn't it?”", "i'd say well known isn't it"),
        ("i 'd said o 'clock", "i'd said o'clock"),
        ("the 's' key, the dogs' bowls", "the s key the dogs bowls"),
        ("We cannot, gonna pay 25!", "we cannot gonna pay 25"),
        ("GROẞE Straße, Mu\u0308ller_x", "große straße müller x"),
        ("… <s> ￨ ?!", "s"),
    ],
)
def test_thesis_style(text, expected):
    assert normalize(text, "en") == expected


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "the 3rd, in 1999, for $5", "the third in nineteen ninety nine for five dollars"),
        ("en", "-0.5 and 12.51", "minus zero point five and twelve point five one"),
        ("en", "1.10% of 2,000", "one point one zero percent of two thousand"),
        ("en", "$1, $2.50, $0.01, €3 million", "one dollar two dollars and fifty cents one cent three million euros"),
        ("en", "Dr. No vs. Mr. 007 in the 1980s", "doctor no versus mister zero zero seven in the nineteen eighties"),
        ("en", "at 3:05, ages 25-30, B-52", "at three oh five ages twenty five to thirty b fifty two"),
        ("en", "9" * 20, " ".join(["nine"] * 20)),
        ("de", "am 3. Mai 1999", "am dritten mai neunzehnhundertneunundneunzig"),
        ("de", "-0,5 und 12,51 %", "minus null komma fünf und zwölf komma fünf eins prozent"),
        ("de", "z. B. 1.000 € bzw. 1 €", "zum beispiel eintausend euro beziehungsweise ein euro"),
        ("de", "Es waren 3. Dann um 1 Uhr.", "es waren drei dann um ein uhr"),
        ("de", "die 2. Etage, 1 Million", "die zweite etage eine million"),
    ],
)
def test_spoken_style(lang, text, expected):
    assert normalize(text, lang, "spoken") == expected


@given(ANY_TEXT, st.sampled_from(["en", "de"]), st.sampled_from(["thesis", "spoken"]))
def test_normalizing_is_idempotent_and_gives_one_line(text, lang, style):
    once = normalize(text, lang, style)
    assert normalize(once, lang, style) == once
    assert len(f"{once}.".splitlines()) == 1


@pytest.mark.parametrize("language", ALPHABETS)
@given(data=st.data())
def test_characters_round_trip(language, data):
    text = data.draw(st.text(ALPHABETS[language] + " \u00a0\t", max_size=20))
    tokens = tokenizers.Characters().split(text)
    assert tokenizers.Characters().join(" ".join(tokens).split()) == text
    assert "￨" not in "".join(tokens)


@given(ANY_TEXT | st.sampled_from(["<s> </s> <unk> <blank>", "a￨b ｟newline｠ ￭ ▁"]))
def test_no_word_means_anything_to_opennmt(text):
    tokens = tokenizers.Words().split(clean(text))
    assert " ".join(tokens).split() == tokens
    assert not {"<s>", "</s>", "<unk>", "<blank>", "｟newline｠"} & set(tokens)
    assert "￨" not in "".join(tokens)


@given(st.lists(ANY_TEXT.map(lambda text: text.replace("\n", "").replace("\0", ""))), st.sampled_from(["\n", "\r\n"]))
def test_reading_keeps_the_line_count(lines, end):
    stream = io.BytesIO("".join(line + end for line in lines).encode())
    assert [clean(line) for batch in raw_batches(stream, "") for line in batch] == list(map(clean, lines))


def test_a_file_as_people_save_it(tmp_path):
    expected = ["Müller a b c d e", "", "می\u200cخواهم x"]
    saved = unicodedata.normalize("NFD", "\ufeffMüller\u00a0a\rb\u2028c\x85d\x0ce\r\n\r\n\u200fمی\u200cخواهم\t\u200bx")
    assert list(read_lines(write(tmp_path / "a.txt", saved))) == expected
    assert list(read_lines(write(tmp_path / "a.gz", gzip.compress(saved.encode())))) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", "ok\nMüller\n".encode("latin-1"), "line 2: not UTF-8"),
        ("a", "ok\n".encode("utf-16"), "line 1: not UTF-8"),
        ("a", "ok\n".encode("utf-16-le"), "line 1: not UTF-8"),
        ("a", b"one\rtwo\r", "CR alone"),
        ("a", b"one\r" * 400_000, "CR alone"),
        ("a", b"ok\n" + b"x" * 1_000_001, "line 2: longer than the limit"),
        ("a.gz", gzip.compress(b"some text\n" * 100)[:-12], "cut off"),
        ("a.gz", gzip.compress((b"x" * 999 + b"\n") * 30_000), "expands to more than 200 times"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused(tmp_path, name, content, message):
    with pytest.raises(OrchestratorError, match=message):
        list(read_lines(write(tmp_path / name, content)))


def test_the_filter_in_a_c_locale():
    done = cli("normalize", "--lang", "de", stdin="Größe!\n\n?\nEnde", env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert done.stdout == "größe\n\n\nende\n"


def test_the_filter_streams_and_stops_quietly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*PROGRAM, "normalize", "--lang", "en"], bufsize=0, **pipes) as process:
        process.stdin.write(b"One!\n")
        assert process.stdout.readline() == b"one\n"
        process.stdout.close()
        process.stdin.write(b"Two!\n")
        assert (process.wait(), process.stderr.read()) == (0, b"")


def test_sentences():
    sentences = ["Dr. J. Smith paid 3.50 at No. 5, e.g. here.", '"Why?" he asked.', "Nobody knew!"]
    assert split_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("source", "english", "expected"),
    [
        ("Петров, Иван Сергеевич (поэт)", "Ivan Petrov", ("Иван Петров", "Ivan Petrov")),
        ("Танака Марико", "Mariko Tanaka (singer)", ("Марико Танака", "Mariko Tanaka")),
        ("דוד לוין", "David Levin", ("דוד לוין", "David Levin")),
        ("Пётр Великий", "Peter the Great", None),
    ],
)
def test_cleaning_names(source, english, expected):
    assert names.clean_pair(source, english) == expected


def test_capitals_are_restored():
    assert names.capitalized("jean-luc o'neil van der mcgee xiv") == "Jean-Luc O'Neil van der McGee XIV"


def test_noise_is_like_a_recognizers():
    mishear = Mishearing(["the", "their", "there", "cat", "cut"], 0.2, random.Random(1))
    heard = [mishear("there sat the cat") for _ in range(300)]
    assert {"their sat the cat", "there sat the cut", "there sat cat"} <= set(heard)
    assert 3 < score("wer", heard, ["there sat the cat"] * 300).value < 20
