"""Gives a parent model rows for the tokens that a fine-tuning adds to its vocabulary.

OpenNMT-py's update_vocab would leave them as a model's first random values, far smaller than the trained rows.
"""

import json
from pathlib import Path
from typing import Any

import torch

_LIST = "new-tokens.json"
_NOISE = 0.3  # without it, tokens that start from the same rows would start alike
NewTokens = list[tuple[str, list[str]]]  # each with the known tokens that it is like


def _grown(table: Any, tokens: list[str], new: NewTokens) -> Any:
    """A new row is the mean of the rows that it is like, or else it is drawn as the known rows are spread."""
    numbers, mean, spread = {token: number for number, token in enumerate(tokens)}, table.mean(0), table.std(0)
    draw = torch.Generator().manual_seed(1)  # the same for each table, so that tied ones stay equal
    rows = []
    for _, alike in new:
        known = [numbers[token] for token in alike if token in numbers]
        noise = spread * torch.randn(mean.shape, generator=draw) if table.dim() > 1 else 0
        rows.append(table[known].mean(0) + _NOISE * noise if known else mean + noise)
    return torch.cat([table, torch.stack(rows)]) if rows else table


def with_new_tokens(parent: dict[str, Any], data: Path) -> dict[str, Any]:
    """The parent's checkpoint with the tokens after its own that the folder `data` lists as new, if it lists any."""
    if not (data / _LIST).exists():
        return parent
    new: dict[str, NewTokens] = json.loads((data / _LIST).read_bytes())
    model, generator, vocab = (dict(parent[part]) for part in ("model", "generator", "vocab"))
    for side, network in (("src", "encoder"), ("tgt", "decoder")):
        tokens, name = vocab[side], f"{network}.embeddings.make_embedding.emb_luts.0.weight"
        model[name] = _grown(model[name], tokens, new[side])
        vocab[side] = [*tokens, *(token for token, _ in new[side])]
    tokens = parent["vocab"]["tgt"]
    generator |= {
        name: _grown(each, tokens, new["tgt"]) for name, each in generator.items() if len(each) == len(tokens)
    }
    return parent | {"model": model, "generator": generator, "vocab": vocab}
