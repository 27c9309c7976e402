"""Searching with several models."""

from functools import partial

import torch
from opennmt_training import in_child, log, once, searcher, train

from testbed.tiny_opennmt import LSTM, TRANSFORMER, pairs, write_task


def log_probs(model, source, target):
    """Of every token at each place of the target, by a plain forward pass."""
    translator = searcher(model)._translator
    source, target = (
        torch.tensor(translator.vocabs["tgt"](each))[None, :, None] for each in (source, ["<s>", *target])
    )
    with torch.no_grad():
        output, _ = translator.model(source, target, torch.tensor([source.size(1)]))
        return translator.model.generator(output[0]).log_softmax(1), target[0, 1:]


def test_an_ensemble_scores_with_the_mean_of_its_members():
    designs = {"t1": TRANSFORMER, "t2": TRANSFORMER | {"heads": 4}, "l1": LSTM, "l2": LSTM | {"hidden_size": 16}}
    for folder, design in designs.items():
        write_task(folder, design, **once(30))
        train(folder=folder)
    sources = [source for source, _ in pairs(3, 3)]
    for names, arithmetic in (
        (["t1", "t2"], False),
        (["l1", "l2"], False),
        (["t1", "l2"], False),
        (["l1", "t2"], True),
    ):
        models = [f"{name}/model.pt" for name in names]
        request = {"lines": list(map(" ".join, sources)), "n_best": 2, "max_length": 30, "length_penalty": 0.5}
        for source, candidates in zip(
            sources, searcher(*models, avg_raw_probs=arithmetic).answer(request), strict=True
        ):
            assert len({text for text, _ in candidates}) == 2
            text, score = candidates[-1]
            members, targets = zip(
                *(log_probs(each, source, [*text.split(), "</s>"][:30]) for each in models), strict=True
            )
            mean = torch.stack(members).exp().mean(0).log() if arithmetic else torch.stack(members).mean(0)
            assert abs(mean.log_softmax(1).gather(1, targets[0]).sum() - score) < 1e-3

    attending = searcher("l1/model.pt", replace_unk=True)  # it reads the attention, which an LSTM gives transposed
    assert attending.answer(request) == searcher("l1/model.pt").answer(request)

    write_task("other", LSTM, src_vocab_size=20, **once(1))
    train(folder="other")
    assert in_child(partial(searcher, "l1/model.pt", "other/model.pt")) == 1
    assert "other/model.pt has another vocabulary than l1/model.pt" in log()
