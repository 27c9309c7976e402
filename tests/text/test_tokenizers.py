import pytest

from orchestrator.errors import OrchestratorError
from orchestrator.text.distance import edit_distance
from orchestrator.text.lines import clean
from orchestrator.text.tokenizing.tokenizers import Subwords, Words, conservative_tokens

SCRIPTS = [
    "我们明天在车站见面，好吗？",
    "明日の朝、駅で会いましょう。 ｶﾀｶﾅもＡＢＣも。",
    "พรุ่งนี้เช้าเจอกันที่สถานี น้ำท่วมไหม",
    "कल सुबह स्टेशन पर मिलेंगे। क्\u200dष और ज़रूर",
    "سَنَلْتَقِي غدًا في المحطة، ٣ مرات؟ می\u200cخواهم",
    "Jach'a q'ipi ch'uqi, ha'e mba'éichapa 'a' ñe’ẽ Hawaiʻi maʼ",
]


@pytest.mark.parametrize("size", [10, 400])
def test_every_script_survives_subwords(tmp_path, size):
    lines = list(map(clean, SCRIPTS))
    Subwords.learn(lines * 3, size, tmp_path / "model")
    subwords = Subwords(tmp_path / "model")
    for line in [*lines, "未知 ಕನ್ನಡ 'unseen'"]:
        stored = " ".join(subwords.split(line))  # as OpenNMT-py is given them
        assert subwords.join(stored.split()) == line


def test_subwords_say_that_the_lines_are_too_long(tmp_path):
    with pytest.raises(OrchestratorError, match=r"lines are too long.*4,192 bytes"):
        Subwords.learn(["word " * 1000, "", "語" * 1400], 100, tmp_path / "model")
    with pytest.raises(OrchestratorError, match="empty"):
        Subwords.learn([" "], 100, tmp_path / "model")
    Subwords.learn(["word " * 1000, "w" * 4192], 100, tmp_path / "model")


def test_words_keep_what_the_thesis_kept():
    line = "It's a well-known 3.5% rise (e.g. x_1), isn't it?"
    tokens = "It ￭'￭ s a well-known 3.5 ￭% rise (￭ e.g ￭. x_1 ￭) ￭, isn ￭'￭ t it ￭?"
    assert Words().split(line) == tokens.split()
    assert Words().join(tokens.split()) == line
    assert conservative_tokens("a <unk>, b.") == "a <unk> , b ."


def test_edit_distance_of_letters_and_of_words():
    assert edit_distance("kitten", "sitting") == 3
    assert edit_distance(["a", "cat", "sat"], ["the", "cat", "sat", "down"]) == 2
    assert edit_distance("", "😀é") == 2
