"""The forward passes over a table. No shape and no branch here may depend on a value, or it cannot be replayed."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

Part = Callable[..., Any]
_HIDDEN = -1e4  # finite, since the empty end of a row may see nothing at all


def compiled(part: Part) -> Part:
    """Once for any number of rows, and for all layers of its kind."""
    fused = torch.compile(part, dynamic=False)

    def call(*arguments: Any) -> Any:
        for tensor in filter(torch.is_tensor, arguments):
            torch._dynamo.maybe_mark_dynamic(tensor, 0)
        return fused(*arguments)

    return call


def _attend(attention: Any, queries: Any, keys: Any, bias: Any) -> Any:
    def heads(layer: Any, states: Any) -> Any:
        return layer(states).unflatten(2, (attention.head_count, -1)).transpose(1, 2)

    mixed = functional.scaled_dot_product_attention(
        heads(attention.linear_query, queries),
        heads(attention.linear_keys, keys),
        heads(attention.linear_values, keys),
        bias,
        attention.dropout.p,
    )
    return attention.final_linear(mixed.transpose(1, 2).flatten(2))


def encoder_layer(layer: Any, states: Any, bias: Any) -> Any:
    normed = layer.layer_norm(states).to(bias.dtype)
    return layer.feed_forward(states + layer.dropout(_attend(layer.self_attn, normed, normed, bias)))


def decoder_layer(layer: Any, states: Any, memory: Any, own_bias: Any, memory_bias: Any) -> Any:
    normed = layer.layer_norm_1(states).to(own_bias.dtype)
    states = states + layer.dropout(_attend(layer.self_attn, normed, normed, own_bias))
    context = _attend(layer.context_attn, layer.layer_norm_2(states), memory, memory_bias)
    return layer.feed_forward(states + layer.dropout(context))


def _embedded(embeddings: Any, tokens: Any, places: Any) -> Any:
    positions = embeddings.make_embedding.pe
    scaled = embeddings.word_lut(tokens) * math.sqrt(positions.dim)
    return embeddings.dropout(scaled + functional.embedding(places, positions.pe[:, 0]))


def transformer_states(model: Any, table: Any, kind: torch.dtype, encode: Part, decode: Part) -> Any:
    """The decoder's output. A token sees only those of its own pair."""
    source, source_places, source_owners, target, target_places, target_owners, _ = table.unbind()

    def same(queries: Any, keys: Any) -> Any:
        return queries[:, :, None] == keys[:, None, :]

    def bias(seen: Any) -> Any:
        return ((~seen).to(kind) * _HIDDEN)[:, None]

    memory = _embedded(model.encoder.embeddings, source, source_places)
    source_bias = bias(same(source_owners, source_owners))
    for layer in model.encoder.transformer:
        memory = encode(layer, memory, source_bias)
    memory = model.encoder.layer_norm(memory).to(kind)
    states = _embedded(model.decoder.embeddings, target, target_places)
    is_word = (target != model.decoder.embeddings.word_padding_idx)[:, None]
    own_bias = bias(same(target_owners, target_owners).tril() & is_word)
    memory_bias = bias(same(target_owners, source_owners))
    for layer in model.decoder.transformer_layers:
        states = decode(layer, states, memory, own_bias, memory_bias)
    return model.decoder.layer_norm(states)


def lstm_states(model: Any, table: Any) -> Any:
    """cuDNN's packed sequences take their lengths from the host, so the encoder steps through masked cells."""
    source, present, target, _ = table[:, :, :, None].unbind()
    rnn, states, alive, finals = model.encoder.rnn, model.encoder.embeddings(source), present.bool().unbind(1), []
    directions = 1 + rnn.bidirectional
    for layer in range(rnn.num_layers):
        inputs, outputs = (functional.dropout(states, rnn.dropout) if layer else states).unbind(1), []
        for backward in range(directions):
            weights = rnn.all_weights[layer * directions + backward]
            hidden = cell = states.new_zeros(len(source), rnn.hidden_size)
            row = list(inputs)
            for at in sorted(range(len(inputs)), reverse=bool(backward)):
                new_hidden, new_cell = torch.lstm_cell(inputs[at], (hidden, cell), *weights)
                row[at] = hidden = torch.where(alive[at], new_hidden, hidden)
                cell = torch.where(alive[at], new_cell, cell)
            outputs.append(torch.stack(row, 1))
            finals.append((hidden, cell))
        states = torch.cat(outputs, 2)
    model.decoder.init_state(source, states, tuple(map(torch.stack, zip(*finals, strict=True))))
    output = model.decoder(target, states, src_len=present.sum((1, 2)))[0]
    model.decoder.state = {}  # or it would keep this pass's autograd graph alive
    return output
