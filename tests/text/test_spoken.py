import re

import pytest
from helpers import real_data
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words

from orchestrator import normalize, score
from orchestrator.text.language_table import TABLE
from orchestrator.text.lines import read_lines
from orchestrator.text.normalize import normalizer, style_warning

ENGLISH = """
the 3rd, in 1999, for $5 = the third in nineteen ninety nine for five dollars
-0.5 and 12.51 = minus zero point five and twelve point five one
1.10% of 2,000 = one point one zero percent of two thousand
$1, $2.50, $0.01, €3 million = one dollar two dollars and fifty cents one cent three million euros
Dr. No vs. Mr. 007 in the 1980s = doctor no versus mister zero zero seven in the nineteen eighties
at 3:05, ages 25-30, B-52 = at three oh five ages twenty five to thirty b fifty two
1000000000000002 = one zero zero zero zero zero zero zero zero zero zero zero zero zero zero two
$5M; £1.5bn = five million dollars one point five billion pounds
£1.5million, $9k, ¥500 = one point five million pounds nine thousand dollars five hundred yen
$20-$35; $5-10 million = twenty dollars to thirty five dollars five to ten million dollars
$5 to $10 million = five to ten million dollars
$500 to $1 million = five hundred dollars to one million dollars
$5 to 10 people = five dollars to ten people
US$9-billion, 5 EUR, ฿40 = nine billion u s dollars five euros forty baht
$5 million dollars, $5/hour = five million dollars five dollars per hour
2/3 of it; 3½ hours; 1 3/4 km = two thirds of it three and a half hours one and three quarters kilometers
9/11 and 24/7 = nine eleven and twenty four seven
to –0.4, +3, ±2, -$5 = to minus zero point four plus three plus or minus two minus five dollars
11.00 a.m.; 9-11pm; 10.30-11.30am = eleven a m nine to eleven p m ten thirty to eleven thirty a m
1 km; 100 km/h; 1°C; 5 m² = one kilometer one hundred kilometers per hour one degree celsius five square meters
in 1500, 1500 km = in fifteen hundred one thousand five hundred kilometers
555-1234 or 500-1000 = five five five one two three four or five hundred to one thousand
+44 20 7946 0958 = plus four four two zero seven nine four six zero nine five eight
v1.2.3, CO₂, 10², 5m people = v one point two point three co two ten squared five m people
"""
GERMAN = """
am 3. Mai 1999 = am dritten mai neunzehnhundertneunundneunzig
-0,5 und 12,51 % = minus null komma fünf und zwölf komma fünf eins prozent
z. B. 1.000 € bzw. 1 € = zum beispiel eintausend euro beziehungsweise ein euro
Es waren 3. Dann um 1 Uhr. = es waren drei dann um ein uhr
die 2. Etage, 1 Million = die zweite etage eine million
3,5 Mio. €; 5,- €; 1 Mio. Euro = drei komma fünf millionen euro fünf euro eine million euro
2,50 Euro, $9.99 = zwei euro und fünfzig cent neun dollar und neunundneunzig cent
sein 50. Geburtstag; 1 kg; 1 t = sein fünfzigster geburtstag ein kilogramm eine tonne
ihr 3. Album, in der 2. Etage = ihr drittes album in der zweiten etage
vom 3. bis 5. Mai = vom dritten bis fünften mai
10.30-12 Uhr, 3:1 = zehn uhr dreißig bis zwölf uhr drei zu eins
2/3, 3½ Stunden, 100 km/h = zwei drittel dreieinhalb stunden einhundert kilometer pro stunde
360 $ Millionen, 1%-ig = dreihundertsechzig millionen dollar einprozentig
von 18:00-06:00, bis 20.30 h = von achtzehn uhr bis sechs uhr bis zwanzig uhr dreißig
030/123456 = null drei null eins zwei drei vier fünf sechs
"""
CASES = [
    *(("en", *line.split(" = ")) for line in ENGLISH.strip().splitlines()),
    *(("de", *line.split(" = ")) for line in GERMAN.strip().splitlines()),
    ("fr", "Le 1er mai : 2 000 €, -3,5 %", "le premier mai deux mille euros moins trois virgule cinq pour cent"),
    ("es", "Hay 1.200 casas y 21 más", "hay mil doscientos casas y veintiuno más"),
    ("ru", "2 € и 5 €", "два евро и пять евро"),
    ("tr", "%25 IŞIK", "yüzde yirmibeş ışık"),
    ("ja", "りんごが3個、1,500円です。", "りんごが三個千五百円です"),
    ("aym", "25 uru", "25 uru"),
    ("mdw", "Ka:li, ka:li: kali ŋa-ka=ni -pa.", "ka:li ka:li: kali ŋa-ka=ni -pa"),
    ("mdw", "ma³⁵ ma35 ma˧˥ ma↗ ma´ ma` mɔ̃̀!", "ma³⁵ ma35 ma˧˥ ma↗ ma´ ma` mɔ̃̀"),
    ("mdw", "!Xóõ ǃxóõ ||gana ǂ'an ts’a 'a ta' ʔa ?a?", "!xóõ ǃxóõ ||gana ǂ'an ts'a 'a ta' ʔa ?a"),
    ("mdw", "ká!lá káꜜlá ˈtaːka ta·ka Sḵwx̱wú7mesh", "ká!lá káꜜlá ˈtaːka ta·ka sḵwx̱wú7mesh"),
    ("mdw", '- "Wa" (wa); wa--wa — wa... ???', "wa wa wa wa wa"),
    ("fr", "Il dit: 'peut-être 22 MP3', à 10h30!", "il dit peut-être vingt-deux mp3 à dix h trente"),
    ("it", "Un po' di tè?", "un po' di tè"),
    ("vi", "ma35 ma˧˥ ka:li 2", "ma35 ma˧˥ ka:li hai"),
]


@pytest.mark.parametrize(("lang", "text", "expected"), CASES)
def test_spoken_style(lang, text, expected):
    assert normalize(text, lang, "spoken") == expected


def test_a_wrong_tone_is_an_error():
    assert score("wer", ["Ma˥ ka:li ta', ma35."], ["ma˩ kali ta ma35"], lang="mdw", style="spoken").value == 75


def test_the_thesis_style_keeps_sounds_but_not_hyphens():
    assert normalize("Ma˥ ka:li-ta'!", "mdw") == "ma˥ ka:li ta'"
    assert normalize("Ma˥ ka:li-ta'!", "en") == "ma ka li ta"


def test_a_stored_model_can_have_the_text_that_it_learned():
    assert normalizer("fr", "spoken", keeps_spelling=False)("Peut-être MP3, po' ma˥") == "peut être mp trois po ma"


def test_numbers_are_written_out_wherever_num2words_can():
    for code, row in TABLE.items():
        spoken = normalize("42 and 8565155 and 98765432109876", code, "spoken")
        assert bool(re.search(r"\d", spoken)) == (not row.num2words) == bool(style_warning(code, "spoken"))
        if row.num2words:
            assert spoken.startswith(normalize(num2words(42, lang=row.num2words), code, "spoken"))
    assert "Aymara" in style_warning("aym", "spoken") and style_warning("aym", "thesis") is None


# Each part of an amount as it is written, and a word that must then be said.
SIGNS = {"": "", "-": "minus", "–": "minus", "−": "minus", "+": "plus"}
PARTS = {
    "en": {
        "scales": {"": "", " million": "million", "bn": "billion", "-billion": "billion"},
        "before": {"$": "dollar", "£": "pound", "€ ": "euro", "¥": "yen", "US$": "dollar", "₹": "rupee"},
        "after": {"%": "percent", " km": "kilometer", "kg": "kilogram", " km/h": "per hour", "°C": "celsius"},
    },
    "de": {
        "scales": {"": "", " Mio.": "million", " Mrd.": "milliarde", " Millionen": "million"},
        "before": {"$": "dollar", "£ ": "pfund"},
        "after": {" %": "prozent", " €": "euro", "€": "euro", " Euro": "euro", " kg": "kilogramm", " m²": "quadrat"},
    },
}


@settings(max_examples=100)
@given(st.data(), st.sampled_from(list(PARTS)), st.integers(2, 10**9), st.sampled_from(["", "5", "125"]), st.booleans())
def test_no_digit_sign_currency_or_unit_vanishes(data, lang, whole, decimals, grouped):
    def drawn(choices):
        return data.draw(st.sampled_from(list(choices.items())))

    parts = PARTS[lang]
    (sign, sign_word), (scale, scale_word) = drawn(SIGNS), drawn(parts["scales"])
    noun, noun_word = drawn(parts["before"] | parts["after"])
    number = f"{whole:{',' if grouped else ''}}{'.' if decimals else ''}{decimals}"
    number = number.translate(str.maketrans(",.", ".,")) if lang == "de" else number
    amount = (
        noun + number + scale if noun in parts["before"] else number + scale + (f" {noun.strip()}" if scale else noun)
    )
    frame = data.draw(st.sampled_from(["{}", "so ({}).", "so {}, ja", '"so {}"']))

    value = [num2words(whole, lang=lang), {"en": "point", "de": "komma"}[lang] if decimals else ""]
    value += [num2words(int(digit), lang=lang) for digit in decimals]
    in_order = [sign_word, normalize(" ".join(value), lang), scale_word, noun_word]
    assert re.search(".*".join(in_order), normalize(frame.format(sign + amount), lang, "spoken"))


@settings(max_examples=100)
@given(st.lists(st.sampled_from([*"0123456789.,:/-– $€%½²⁄+()m", "km", " Uhr", "am ", "th", " Mio."])).map("".join))
def test_any_jumble_keeps_its_currencies_and_leaves_no_digit(text):
    for lang, percent in (("en", "percent"), ("de", "prozent")):
        spoken = normalize(text, lang, "spoken")
        assert not re.search(r"[\d½²]", spoken)
        assert spoken.count(percent) == text.count("%")
        assert "$" not in text or re.search("dollar|cent", spoken)
        assert "€" not in text or re.search("euro|cent", spoken)


@pytest.mark.parametrize("lang", ["en", "de"])
def test_the_money_in_real_news(lang):
    names = {"$": "dollar|cent", "€": "euro|cent", "£": "pound|pfund|pence"}
    files = [real_data(f"text/news/{name}.{lang}.gz") for name in ("train", "newstest2013", "newstest2014")]
    lines = [line for file in files for line in read_lines(file) if re.search("[$€£]", line)]
    assert len(lines) > 100
    for line in lines:
        spoken = normalize(line, lang, "spoken")
        assert all(re.search(name, spoken) for sign, name in names.items() if sign in line), line
        assert not re.search(r"\d|(dollars?|euros?|pounds|pfund) (m|bn|k|tn|[mb]illion|milliarden|millionen)\b", spoken)
