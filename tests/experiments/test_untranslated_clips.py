import numpy as np
import pytest
import sacrebleu
import soundfile
from helpers import lines, parallel_text, write
from stand_in_toolkits import StandInToolkits

import orchestrator

pytestmark = pytest.mark.whole

RECIPE = """\
task: speech-cascade
data: {mt_train: train, test: clips.tsv}
systems:
  transformer: {model: transformer}
"""


def test_a_clip_without_a_translation_does_not_count(tmp_path, monkeypatch):
    StandInToolkits(monkeypatch)
    parallel_text(tmp_path / "train", "train", 40)
    soundfile.write(tmp_path / "talk.wav", np.zeros(4 * 16000), 16000)
    said = [f"one two three four five six {word}" for word in ("red", "green", "blue", "black")]
    meant = [said[0], "", said[2], ""]  # the stand-in copies most of its input
    rows = [f"talk.wav\t{at}\t{at + 1}\t{said[at]}\t{meant[at]}" for at in range(4)]
    write(tmp_path / "clips.tsv", ["audio\tstart\tend\ten\tde", *rows])

    results = orchestrator.run(write(tmp_path / "recipe.yaml", RECIPE), workdir=tmp_path / "work")

    row = next(row for row in results.rows if (row.system, row.metric) == ("gold+transformer", "chrf"))
    written = lines(row.hypotheses)
    assert list(map(bool, written)) == [True, False, True, False]
    assert row.value == pytest.approx(sacrebleu.corpus_chrf(written[::2], [meant[::2]]).score) and row.value > 0
    assert any("2 clips have no translation" in warning for warning in results.record.warnings)
