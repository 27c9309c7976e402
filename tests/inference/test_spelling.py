"""What passes through a transliterator, the order of its candidates, and its confidence."""

import math
import random

import pytest
from stand_in_models import scripted

from orchestrator.inference.spelling import Calibration, Speller
from orchestrator.toolkits.decoding.decoders import Candidate
from orchestrator.toolkits.decoding.line_translator import Oddities

LATIN = str.maketrans("ІванФрко", "IvanFrko")


def speller(**calibration):
    model = scripted(lambda name: [name.translate(LATIN), "Other"], by_sentence=False, alphabet=frozenset("ІванФрко "))
    return Speller(model, Calibration(**calibration))


@pytest.mark.parametrize("scripts", [(), ("CYRILLIC",)])
@pytest.mark.parametrize(
    ("name", "wanted", "is_flagged"),
    [
        ("Іван Франко (1856–1916)", "Ivan Franko (1856–1916)", False),
        ("27.08.1856 Іван", "27.08.1856 Ivan", False),
        ("1856-08-27", "1856-08-27", False),
        ("Іван IV", "Ivan IV", False),
        ("John O'Neil", "John O'Neil", True),
        ("Іван Σμιθ", "Ivan Σμιθ", True),
        ("", "", False),
    ],
)
def test_digits_pass_through_and_a_wrong_script_is_flagged(scripts, name, wanted, is_flagged):
    oddities = Oddities()
    ((best,),) = speller(scripts=scripts).translate([(4, name)], oddities)
    assert (best.text, oddities.wrong_script, best.confidence == 0) == (wanted, [4] * is_flagged, is_flagged)


def test_candidates_are_in_the_order_of_their_scores_whatever_ranked_them():
    spelling = speller()
    spelling.model.decoder.search = lambda *_: [
        [Candidate(["a"], -2.0), Candidate(["b"], -1.0), Candidate(["c"], -3.0)]
    ]
    (found,) = spelling.translate([(1, "Іван")], Oddities(), 3)
    assert [each.text for each in found] == ["b", "a", "c"]
    assert [each.confidence for each in found] == pytest.approx([0.665, 0.245, 0.090], abs=0.001)


def test_calibration_corrects_a_model_that_is_too_sure():
    draw, spelling = random.Random(1), speller()
    lead = {f"Іван{'а' * (n % 40)}{'о' * (n // 40)}": draw.uniform(0, 6) for n in range(1200)}
    chance = {name: 1 / (1 + math.exp(1 - value / 2)) for name, value in lead.items()}
    spelling.model.decoder.search = lambda inputs, _: [
        [Candidate(["a"], -0.1), Candidate(["b"], -0.1 - lead["".join(tokens)])] for tokens in inputs
    ]
    calibration = spelling.calibrated(list(lead), ["a" if draw.random() < chance[name] else "b" for name in lead])
    assert calibration.scripts == ("CYRILLIC",)

    def error(model):
        found = model.translate(list(enumerate(lead)), Oddities())
        return max(abs(best.confidence - chance[name]) for name, (best,) in zip(lead, found, strict=True))

    assert error(Speller(spelling.model, calibration)) < 0.07 < 0.25 < error(spelling)
