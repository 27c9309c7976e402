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
from orchestrator.text import names
from orchestrator.text.direction import Direction
from orchestrator.text.lines import clean, raw_batches, read_lines
from orchestrator.text.noise import Mishearing
from orchestrator.text.sentences import ends_sentence, join_sentences, split_sentences
from orchestrator.text.tokenizing import tokenizers
from orchestrator.text.tokenizing.codec import make_codec

ALPHABETS = {
    "ru": "абвгдеёжзийщъыьэюяЁЖ", "uk": "ґєіїйщь’Ї", "be": "ўіё'дзЎ", "be-x-old": "ўґь’ё", "bg": "ъщѝюЪ",
    "sr": "ђјљњћџЂ", "mk": "ѓѕјќџѐЃ", "el": "αάϊΐςσΣΏ", "ka": "აბგდევზთჯჰ", "ko": "김민준박서ㄱ·",
    "he": "אבגךםשׁ׳״־", "ar": "ابتةءأإَّـ", "fa": "پچژگکی\u200c۱", "en": "aZé'.-<>▁￨￭｟｠U+0",
}  # fmt: skip
TRICKY = st.lists(
    st.sampled_from(
        [*"aI'’ -–!|˥.,:$€%&°_059²İß\u0301\u200c\u00a0\r\u2028", "Mr", "3rd", " 'd", "o", "am ", "Uhr", "e.g.", "1999"]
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
        ("ja", "今日は、いい天気ですね。コーヒー「2杯」！", "今日はいい天気ですねコーヒー2杯"),
        ("ja", "私 は 学生 で す 。", "私 は 学生 で す"),
        ("zh-Hans", "你好，世界！OK, go.", "你好世界ok go"),
        ("th", "น้ำแข็ง ที่นี่!", "น้ำแข็ง ที่นี่"),
        ("hi", "मैं हिन्दी बोलती हूँ।", "मैं हिन्दी बोलती हूँ"),
        ("ar", "مَرْحَبًا، كيف؟", "مَرْحَبًا كيف"),
        ("tr", "IŞIK İstanbul’da", "ışık istanbul'da"),
        ("aym", "Jach’a t'ant' 'uta', jach ’ a q 'ala", "jach'a t'ant' uta jach'a q'ala"),
        ("he", "ג'ורג' צה\"ל, \"שלום", "ג'ורג' צה\"ל שלום"),
        ("ca", "Col·legi · vell", "col·legi vell"),
        ("qqq", "Naʼ, k'a-B!", "naʼ k'a b"),
    ],
)
def test_scripts_survive_normalizing(lang, text, expected):
    assert normalize(text, lang) == expected


@given(
    ANY_TEXT,
    st.sampled_from(["en", "de", "en", "de", "fr", "ja", "tr", "aym", "mdw"]),
    st.sampled_from(["thesis", "spoken"]),
)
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


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [
        ("en", ["Dr. J. Smith paid 3.50 at No. 5, e.g. here.", '"Why?" he asked.', "Nobody knew!"]),
        ("en", ["It opens on Jan. 5 and closes on Feb. 12.", "See vol. 4 (p. 7).", "He said no.", "$5 is enough."]),
        ("en", ["We spoke to Capt. Miller and Lt. Brown.", "They left."]),
        ("de", ["Am 3. Mai kam u. a. Prof. Meier bzw. Frau Ott.", "„Gut.“", "»Wer?«, fragte sie.", "Niemand."]),
        ("fr", ["M. Dupont dit : « Bonjour ! »", "« Qui est là ? »", "Personne."]),
        ("es", ["La Sra. Ruiz llegó.", "¿Quién es?", "¡Ella!"]),
        ("ru", ["Он жил на ул. Ленина.", "Потом уехал."]),
        ("el", ["Τι κάνεις;", "Καλά."]),
        ("hi", ["वह आया।", "हम गए।"]),
        ("ar", ["كيف حالك؟", "أنا بخير."]),
        ("ka", ["ის მოვიდა.", "ჩვენ წავედით."]),
        ("ko", ["네.", "좋아요."]),
        ("ja", ["「行こう。」と彼は言った。", "本当？！", "とても良い。"]),
        ("ja", ["私 は 学生 で す 。", "彼 も で す 。"]),
        ("zh", ["他说：“你好。”", "我走了！", "价格是3.5元。"]),
        ("qqq", ["Dr. A. Uru jutiwa.", "Sarxiwa."]),
    ],
)
def test_sentences(lang, sentences):
    paragraph = join_sentences(["", *sentences], lang)
    assert (" " in paragraph) == (lang not in ("ja", "zh") or " " in sentences[0])
    assert split_sentences(paragraph, lang) == sentences


@given(st.text("aA1 .?。」«»-と\t\n"), st.sampled_from(["en", "fr", "ja"]))
def test_splitting_loses_only_white_space(text, lang):
    sentences = split_sentences(text, lang)
    assert all(sentences) and "".join(sentences).replace(" ", "") == "".join(text.split())


def test_sentence_ends_between_words():
    assert ends_sentence("late.", "Please", "en") and ends_sentence("です。", "私", "ja")
    assert not ends_sentence("Jan.", "5", "en") and not ends_sentence("う。」", "と", "ja")


@pytest.mark.parametrize(
    ("source", "english", "expected"),
    [
        ("Петров, Иван Сергеевич (поэт)", "Ivan Petrov", ("Иван Петров", "Ivan Petrov")),
        ("Танака Марико", "Mariko Tanaka (singer)", ("Марико Танака", "Mariko Tanaka")),
        ("דוד לוין", "David Levin", ("דוד לוין", "David Levin")),
        ("ジョン・スミス", "John Smith", ("ジョン・スミス", "John Smith")),
        ("Пётр Великий", "Peter the Great", None),
    ],
)
def test_cleaning_names(source, english, expected):
    assert names.clean_pair(source, english) == expected
    assert names.clean_pair(english, source, reverse=True) == (expected and expected[::-1])


@pytest.mark.parametrize("capitals", [True, False])
@pytest.mark.parametrize(
    ("lang", "name", "english"),
    [
        ("ko", "김 민준", "Kim Minjun"),
        ("ja", "ジャン＝ポール・ゴルチエ", "Jean-Paul Gaultier"),
        ("zh", "约翰·史密斯", "John Smith"),
        ("he", "דוד לוין", "David Levin"),
        ("ru", "Йозеф фон О'Нил", "Josef von O'Neil"),
        ("el", "Νίκος Άλκης", "Nikos Alkis"),
        ("ka", "ნინო ბერიძე", "Nino Beridze"),
        ("tr", "İlker Işık", "Ilker Isik"),
    ],
)
def test_a_model_that_knows_a_names_words_gives_the_name(lang, name, english, capitals, tmp_path):
    for direction, source, target in ((Direction(lang, "en"), name, english), (Direction("en", lang), english, name)):
        codec = make_codec("name-words", "raw", "raw", tmp_path, direction, capitals)
        learned = {tuple(word): spelled for word, spelled in codec.examples(source, target)}
        output = codec.output(source, [learned[tuple(word)] for word in codec.inputs(source)])
        assert output == (target if capitals else target.lower())


def test_each_side_of_a_codec_has_its_language(tmp_path):
    codec = make_codec("words", "spoken", "thesis", tmp_path, Direction("fr", "tr"))
    assert codec.examples("2 lampes.", "2 IŞIK.") == [(["deux", "lampes"], ["2", "ışık"])]


def test_capitals_are_restored():
    assert names.capitalized("jean-luc o'neil van der mcgee xiv") == "Jean-Luc O'Neil van der McGee XIV"


def test_noise_is_like_a_recognizers():
    mishear = Mishearing(["the", "their", "there", "cat", "cut"], 0.2, random.Random(1))
    heard = [mishear("there sat the cat") for _ in range(300)]
    assert {"their sat the cat", "there sat the cut", "there sat cat"} <= set(heard)
    assert 3 < score("wer", heard, ["there sat the cat"] * 300).value < 20
