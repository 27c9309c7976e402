"""The model that a training leaves, and its record."""

import torch
from opennmt_training import die, keep_checkpoints, losses, on_batch, once, train, weights

from testbed.tiny_opennmt import LSTM, TRANSFORMER, WORDS, write_task


def test_an_averaged_model_is_the_mean_in_every_tensor():
    for folder, design in (("tied", TRANSFORMER), ("lstm", LSTM)):
        write_task(folder, design)
        record = train("--average=3", folder=folder, before=[keep_checkpoints])
        ranked = sorted(record["curve"], key=lambda point: (point["accuracy"], point["step"]))
        assert sorted(record["chosen"]) == sorted(point["step"] for point in ranked[-3:])
        chosen = [weights(f"{folder}/checkpoints/model_step_{step}.pt") for step in record["chosen"]]
        means = {name: torch.stack([each[name] for each in chosen]).mean(0) for name in chosen[0]}
        torch.testing.assert_close(weights(f"{folder}/model.pt"), means, rtol=0, atol=1e-6)
        assert not torch.equal(chosen[0]["generator.weight"], chosen[1]["generator.weight"])


def test_tied_parameters_are_counted_once():
    write_task("tied", **once(1))
    write_task("untied", share_embeddings=False, share_decoder_embeddings=False, **once(1))
    tied, untied = (train(folder=folder)["parameters"] for folder in ("tied", "untied"))
    assert untied == sum(each.numel() for name, each in weights("untied/model.pt").items() if ".pe." not in name)
    assert untied - tied == 2 * (2 * WORDS + 4) * 32


def test_the_record_has_the_arithmetic_that_was_used():
    def tf32_is(allowed):
        return on_batch(lambda *_: torch.backends.cudnn.allow_tf32 == allowed or die())

    for folder in ("bf16", "gpu-bf16", "gpu-fp32"):
        write_task(folder, LSTM if "gpu" in folder else TRANSFORMER, **once(4))
    assert train("--precision=bf16", folder="bf16")["arithmetic"] == {"Linear": "bf16"}
    full = train("--gpus=1", folder="gpu-fp32", before=[tf32_is(False)])
    assert (full["precision"], full["arithmetic"]) == ("fp32", dict.fromkeys(("LSTM", "LSTMCell", "Linear"), "fp32"))
    mixed = train("--gpus=1", "--precision=bf16", folder="gpu-bf16", before=[tf32_is(True)])
    assert (mixed["precision"], mixed["arithmetic"]["Linear"], mixed["arithmetic"]["LSTM"]) == ("bf16", "bf16", "fp32")
    assert 0 < abs(losses(mixed)[0] - losses(full)[0]) < 0.02
