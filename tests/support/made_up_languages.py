"""Languages that no model knows, and that translate each other word for word."""

import random

SOUNDS = {
    "first": ("ptkmnsl", "aiu", ""),
    "second": ("bdgrvzh", "eoy", "n"),
    "third": ("fwjcqxk", "aeo", "t"),
    "cyrillic": ("бвгджзк", "аеи", ""),
    "han": ([chr(0x4E00 + 7 * number) for number in range(200)], [""], ""),
}


def sentences(language, count, seed=1):
    """The same seed gives the same sentences in each language."""
    draw, (consonants, vowels, ending) = random.Random(language), SOUNDS[language]
    made = (
        "".join(draw.choice(consonants) + draw.choice(vowels) for _ in range(draw.randint(2, 3))) for _ in range(400)
    )
    words = [word + ending for word in dict.fromkeys(made)][:250]
    draw, gap, stop = random.Random(seed), *(("", "。") if language == "han" else (" ", "."))
    weights = [1 / (rank + 10) for rank in range(len(words))]
    return [gap.join(draw.choices(words, weights, k=draw.randint(6, 14))).capitalize() + stop for _ in range(count)]


def pairs(count, target="second", seed=1):
    return list(zip(sentences("first", count, seed), sentences(target, count, seed), strict=True))
