"""What is dropped and what is kept, in languages that no model knows."""

from collections import Counter

import pytest
from made_up_languages import pairs, sentences

from orchestrator.corpora.corpus import Pair
from orchestrator.corpora.decisions import CUT
from orchestrator.corpora.registered import phrasebook
from orchestrator.filtering import sieve
from orchestrator.filtering.pairs import Sides
from orchestrator.text.matching import line_key
from testbed.noisy_corpora import with_noise

REASONS = {
    "": "", "misaligned": "misaligned", "third language": "wrong language", "swapped": "swapped", "copied": "copy",
    "cut short": "truncated",
}  # fmt: skip


def decide(rows, excluded=()):
    rows = [Pair(*row[-2:]) for row in rows]
    return list(sieve.Sieve(rows).decisions(rows, excluded))


def assert_each_noise_is_named(rows):
    decisions = decide(rows)
    right = Counter(row[0] for row, each in zip(rows, decisions, strict=True) if each.reason == REASONS[row[0]])
    for noise, count in Counter(row[0] for row in rows).items():
        assert right[noise] > (0.85 if noise else 0.98) * count, noise
    assert all((each.score < CUT) == bool(each.reason) for each in decisions)


@pytest.mark.parametrize(("target", "third"), [("second", "third"), ("han", "cyrillic")])
def test_each_kind_of_noise_is_dropped_under_its_name(target, third):
    assert_each_noise_is_named(with_noise(pairs(1200, target), sentences(third, 100, seed=2)))


def test_many_pairs_that_are_all_cut_in_one_way_are_found():
    rows = [
        (source, target if index % 5 else target[: len(target) // 2])
        for index, (source, target) in enumerate(pairs(600))
    ]
    reasons = [each.reason for each in decide(rows)]
    assert reasons[::5].count("truncated") > 110 and sum(map(bool, reasons)) < 125


def test_pairs_beyond_the_sample_are_judged_as_well(monkeypatch):
    monkeypatch.setattr(sieve, "_SAMPLE_SIZE", 150_000)
    monkeypatch.setattr(sieve, "_BATCH_SIZE", 100_000)
    rows = with_noise(pairs(2000), sentences("third", 100, seed=2))
    assert 700 < len(sieve._sample(Pair(*row[1:]) for row in rows)[1]) < 1000
    assert_each_noise_is_named(rows)


def test_a_misaligned_pair_cannot_vouch_for_itself_by_repetition():
    rows = pairs(600)
    wrong = [(source, rows[index + 1][1]) for index, (source, _) in enumerate(pairs(20, seed=3))]
    once, often = (decide(rows + wrong * times)[600:620] for times in (1, 30))
    assert often == once and sum(each.reason == "misaligned" for each in once) >= 10


@pytest.mark.parametrize("count", [1, 2, 20, 120, 600])
def test_a_clean_or_tiny_corpus_loses_nothing(count):
    assert [each.reason for each in decide(pairs(count))] == [""] * count


def test_the_demos_formulaic_corpus_loses_next_to_nothing():
    rows = [pair[:2] for pair in phrasebook.sentences("train", 500)]
    assert sum(each.reason not in ("", "duplicate") for each in decide(rows)) <= 2


def test_between_close_languages_only_a_whole_copy_is_one():
    rows = [(source, source.replace("ku", "ko")) for source, _ in pairs(300)]
    assert [each.reason for each in decide(rows)] == ["copy" if a == b else "" for a, b in rows]


def test_rules_need_nothing_to_learn_from():
    cases = [
        ("", "The house has 1,250.50 square metres.", "Das Haus hat 1.250,50 Quadratmeter."),
        ("duplicate", "the house has 7 square metres", "Das Haus hat 7 Quadratmeter!"),
        ("", "The house has 8 square metres.", "Das Haus hat acht Quadratmeter."),
        ("empty", "A house.", ""),
        ("empty", "<p></p>", "Ein Haus."),
        ("too long", "A house. " * 200, "Ein Haus. " * 200),
        ("junk", "12.5 | 13.7 | 14.9 | a", "12,5 | 13,7 | 14,9 | b"),
        ("junk", "https://example.org/en/house", "https://example.org/de/haus"),
        ("junk", "The street is long.", "Die Stra\ufffde ist lang."),
        ("junk", "Buy now.", "kaufen " * 12),
        ("copy", "All rights reserved.", "ALL RIGHTS RESERVED"),
        ("copy", "Click here to download the manual", "Click here to download the manuals"),
        ("numbers disagree", "It costs 34 euros.", "Es kostet 42 Euro."),
        ("", "It costs 34 euros.", "Es kostet 34 Euro."),
        ("truncated", "The committee met on a rainy day and talked for a very long time about nothing.", "Der"),
        ("excluded", "It 's in the TEST set .", "Es steht im Test."),
        ("excluded", "Another source.", "Nur das Ziel."),
    ]
    excluded = {line_key("It&apos;s in the test set."), line_key("nur das Ziel")}
    assert [each.reason for each in decide(cases, excluded)] == [case[0] for case in cases]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("at 5 pm on 03.04.", "um 17 Uhr am 3. 4."),
        ("1.5 million", "150万"),
        ("10 000 and 2", "2 und 10.000"),
        ("in 2019", "في ٢٠١٩"),
        ("call 555 12 34", "ruf 5551234 an"),
    ],
)
def test_a_number_may_be_written_in_another_way(source, target):
    assert Sides.of(source, target).number_counts()[1:] == (0, 0)


def test_a_corpus_of_paragraphs_is_not_too_long():
    rows = pairs(400)
    paragraphs = [tuple(" ".join(side) for side in zip(*rows[start::20], strict=True)) for start in range(20)]
    assert len(paragraphs[0][0]) > 1000 and not any(each.reason for each in decide(paragraphs))
