"""Our conservative tokenizer gives what the runtime's pyonmttok gives."""

import json
import random
import subprocess

import pytest

from orchestrator.text.tokenizing import conservative
from orchestrator.text.tokenizing.tokenizers import conservative_tokens

pytestmark = pytest.mark.whole

PEER = """
import json, sys, pyonmttok
joining, plain = pyonmttok.Tokenizer("conservative", joiner_annotate=True), pyonmttok.Tokenizer("conservative")
calls = {"joining": joining, "plain": plain, "detokenize": joining.detokenize}
print(json.dumps(list(map(calls[sys.argv[1]], json.load(sys.stdin)))))
"""
# One or more of each class that the tokenizer tells apart.
CHARACTERS = "ab1٣中_--..,,('  \xa0\u2028\u0301\u0301\u093e\t\x01\ufeff\u200d\x7f▁￭％＃：😀"
TOKEN_PARTS = ["￭", "￭", "a", "％", "％0020", "％00", "e9", "E9", "0", "d8", "％2003", "\u0301", "<unk>"]


@pytest.fixture
def pyonmttok(toolkit_python):
    def call(name, inputs):
        done = subprocess.run([toolkit_python, "-c", PEER, name], input=json.dumps(inputs), stdout=-1, text=True)
        return zip(inputs, json.loads(done.stdout), strict=True)

    return call


def test_random_lines(pyonmttok):
    seeded = random.Random(1)
    lines = ["".join(seeded.choices(CHARACTERS, k=seeded.randint(0, 12))) for _ in range(20_000)]
    for line, tokens in pyonmttok("joining", lines):
        assert conservative.tokenize(line) == tokens, ascii(line)
    for line, tokens in pyonmttok("plain", lines):
        assert conservative_tokens(line) == " ".join(tokens), ascii(line)


def test_every_character_is_in_the_same_class(pyonmttok):
    # Planes 4 to 13 are unassigned, and the last two are private.
    codes = [*range(1, 0xD800), *range(0xE000, 0x33000), *range(0xE0000, 0xE0200)]
    probes = [f"a{chr(code)}({chr(code)}" for code in codes if chr(code) not in "｟｠"]
    lines = [" ".join(probes[start : start + 64]) for start in range(0, len(probes), 64)]
    for line, tokens in pyonmttok("joining", lines):
        assert conservative.tokenize(line) == tokens, ascii(line)


def test_detokenizing_whatever_a_model_may_say(pyonmttok):
    seeded = random.Random(1)
    outputs = [
        ["".join(seeded.choices(TOKEN_PARTS, k=seeded.randint(0, 4))) for _ in range(seeded.randint(0, 5))]
        for _ in range(20_000)
    ]
    for tokens, text in pyonmttok("detokenize", outputs):
        assert conservative.detokenize(tokens) == text, ascii(tokens)
