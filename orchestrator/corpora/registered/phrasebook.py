"""A small English-German grammar, with verb-second and verb-final order, case, punctuation and numbers.

Changing what it generates must raise `edition` in configs/corpora.yaml, or old steps would be reused.
"""

import random
import zlib
from typing import NamedTuple

from orchestrator.corpora.corpus import Pair


class Phrase(NamedTuple):
    en: str
    de: str


def _table(text: str) -> list[list[str]]:
    return [row.strip().split("/") for row in text.split(",")]


# English, German, and the column of the German verb forms: ich, er, wir.
_SUBJECTS = _table(
    "I/ich/0, we/wir/2, he/er/1, she/sie/1, my brother/mein Bruder/1, my sister/meine Schwester/1, "
    "the teacher/der Lehrer/1, our guests/unsere Gäste/2, the children/die Kinder/2, Anna/Anna/1"
)
# English base, third person and past; German forms for ich, er and wir; the participle.
_VERBS = _table(
    "buy/buys/bought/kaufe/kauft/kaufen/gekauft, need/needs/needed/brauche/braucht/brauchen/gebraucht, "
    "see/sees/saw/sehe/sieht/sehen/gesehen, find/finds/found/finde/findet/finden/gefunden, "
    "order/orders/ordered/bestelle/bestellt/bestellen/bestellt, take/takes/took/nehme/nimmt/nehmen/genommen, "
    "sell/sells/sold/verkaufe/verkauft/verkaufen/verkauft"
)
# Singular and plural in both languages, and the German gender.
_THINGS = _table(
    "table/tables/Tisch/Tische/m, key/keys/Schlüssel/Schlüssel/m, coat/coats/Mantel/Mäntel/m, "
    "suitcase/suitcases/Koffer/Koffer/m, map/maps/Karte/Karten/f, bag/bags/Tasche/Taschen/f, "
    "bottle/bottles/Flasche/Flaschen/f, lamp/lamps/Lampe/Lampen/f, book/books/Buch/Bücher/n, "
    "picture/pictures/Bild/Bilder/n, shirt/shirts/Hemd/Hemden/n, car/cars/Auto/Autos/n"
)
_QUALITIES = _table("red/rot, green/grün, small/klein, big/groß, new/neu, cheap/billig")
_NUMBERS = _table("two/zwei, three/drei, four/vier, five/fünf, six/sechs, seven/sieben, ten/zehn, twelve/zwölf")
_PLACES = _table(
    "at the station/am Bahnhof, in the city/in der Stadt, at the market/auf dem Markt, "
    "in the hotel/im Hotel, behind the church/hinter der Kirche"
)
_TIMES = _table("today/heute, tomorrow/morgen, on Monday/am Montag, in the evening/am Abend")
_MODALS = _table("can/kann/kann/können, must/muss/muss/müssen")
_HAVE = ("habe", "hat", "haben")
# By gender: the article and the adjective's ending.
_ACCUSATIVE = {
    "the": {"m": ("den", "en"), "f": ("die", "e"), "n": ("das", "e")},
    "a": {"m": ("einen", "en"), "f": ("eine", "e"), "n": ("ein", "es")},
}
_NOMINATIVE = {"m": ("der", "e"), "f": ("die", "e"), "n": ("das", "e")}


def _number(draw: random.Random, digits: bool) -> Phrase:
    if digits and draw.random() < 0.4:
        return Phrase(*[str(draw.randint(2, 20))] * 2)
    return Phrase(*draw.choice(_NUMBERS))


def _thing(draw: random.Random, digits: bool, subject: bool = False) -> Phrase:
    one, many, eins, viele, gender = draw.choice(_THINGS)
    quality, eigenschaft = draw.choice(_QUALITIES) if draw.random() < 0.5 else ("", "")
    article = "the" if subject else draw.choice(["the", "a", ""])
    if article:
        artikel, ending = _NOMINATIVE[gender] if subject else _ACCUSATIVE[article][gender]
    else:
        (article, artikel), ending, one, eins = _number(draw, digits), "e", many, viele
    return Phrase(f"{article} {quality} {one}", f"{artikel} {eigenschaft and eigenschaft + ending} {eins}")


def _sentence(draw: random.Random, digits: bool) -> Phrase:
    who, wer, column = draw.choice(_SUBJECTS)
    person = int(column)
    base, third, past, *formen, partizip = draw.choice(_VERBS)
    does, tut, tun = third if person == 1 else base, formen[person], formen[2]
    what, was = _thing(draw, digits)
    where, wo = draw.choice(_PLACES) if draw.random() < 0.3 else ("", "")
    when, wann = draw.choice(_TIMES)
    modal, *modalformen = draw.choice(_MODALS)
    (item, ding), (price, preis) = _thing(draw, digits, subject=True), _number(draw, digits)
    patterns = [
        (f"{who} {does} {what} {where}.", f"{wer} {tut} {was} {wo}."),
        (f"{when}, {who} {does} {what} {where}.", f"{wann} {tut} {wer} {was} {wo}."),
        (f"{who} {modal} {base} {what} {when}.", f"{wer} {modalformen[person]} {wann} {was} {tun}."),
        (f"{modal} {who} {base} {what} {where}?", f"{modalformen[person]} {wer} {was} {wo} {tun}?"),
        (f"{who} {past} {what} {where}.", f"{wer} {_HAVE[person]} {was} {wo} {partizip}."),
        (f"I think that {who} {does} {what}.", f"ich glaube, dass {wer} {was} {tut}."),
        (f"why did {who} {base} {what}?", f"warum {_HAVE[person]} {wer} {was} {partizip}?"),
        (f"{item} costs {price} euros {where}!", f"{ding} kostet {wo} {preis} Euro!"),
    ]
    texts = (" ".join(text[:-1].split()) + text[-1] for text in draw.choice(patterns))
    return Phrase(*(text[0].upper() + text[1:] for text in texts))


def sentences(part: str, count: int, seed: str = "text", digits: bool = True) -> list[Pair]:
    """Distinct sentences. Each belongs to one part for good, so no training set holds a test sentence."""
    draw = random.Random(f"{seed} {part}")
    found: dict[str, Pair] = {}
    while len(found) < count:
        english, german = _sentence(draw, digits)
        if {0: "dev", 1: "test"}.get(zlib.crc32(english.encode()) % 10, "train") == part:
            found[english] = Pair(english, german)
    return list(found.values())
