"""Several directions through the real OpenNMT-py: one model, a fine-tuning for each, the best on dev, an export."""

import pytest
import sacrebleu
from helpers import cli, lines
from many_directions import EACH, write_corpora, write_recipe

import orchestrator

pytestmark = pytest.mark.toolkits

TINY = (
    "transformer: {layers: 1, d_model: 32, d_ff: 64, heads: 2, batch_size: 400, steps: 400, warmup_steps: 40, "
    "checkpoint_steps: 200, average: 1, decoding: {beam_size: 2, max_length: 30, length_penalty: 1.0}}"
)


def test_one_model_learns_a_large_and_a_small_direction(tmp_path, toolkit_python):
    write_corpora(tmp_path, {"de": 1000, "qaa": 250})
    recipe, work = write_recipe(tmp_path, TINY, *EACH), tmp_path / "work"
    results = orchestrator.run(recipe, workdir=work, settings={"systems.tuned.finetune.steps": 20})

    def chrf(hypotheses, code):
        return sacrebleu.corpus_chrf(hypotheses, [lines(tmp_path / f"c/{code}/test.{code}")]).score

    for code in ("de", "qaa"):
        best = max(results.value(f"{code}/{name}", "bleu", "dev") for name in ("transformer", "tuned"))
        assert results.value(f"{code}/final", "bleu", "dev") == best
    for system in ("transformer", "final"):
        cli("export", results.name, system, "--out", tmp_path / system, "--workdir", work)
        scores = []
        for code in ("de", "qaa"):
            model = orchestrator.load_model(tmp_path / system, target=code)
            scores.append(chrf(model.translate(lines(tmp_path / f"c/{code}/test.en")), code))
            assert results.value(f"{code}/{system}", "chrf") == pytest.approx(scores[-1])
        # Output in the other language shares almost no letters with these references.
        assert min(scores) > 15 and results.value(system, "chrf") == pytest.approx(sum(scores) / 2)
