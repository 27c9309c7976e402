"""The batches of an update as tables of a few shapes. A table is one pass through the model: [field, row, place]."""

import math
from typing import Any

import numpy as np

ROW = 128  # tokens in a packed row; an update with a longer sentence gets a multiple of it
BATCHES_IN_A_TABLE = 2  # so that memory still follows batch_size, which is the remedy when it runs out
Batches = list[dict[str, Any]]


def rounded_up(number: int, bits: int) -> int:
    """To so many leading bits. A shape depends on its batches alone, so a resumed training meets the same ones."""
    unit = 1 << max(0, number.bit_length() - bits)
    return -(-number // unit) * unit


def _tokens(batches: Batches, side: str, shift: int = 0, cut: int = 0) -> Any:
    """All lines of one side end to end, each without its first `shift` and its last `cut` tokens."""
    lines = ((batch[side].numpy()[:, shift:, 0], batch[f"{side}len"].numpy() - shift - cut) for batch in batches)
    return np.concatenate([ids[np.arange(ids.shape[1]) < lengths[:, None]] for ids, lengths in lines])


def _starts(lengths: Any, width: int) -> Any:
    """Where each pair starts on either side, counted over all rows. A row takes long pairs, and then short ones."""
    order = np.argsort(-lengths.max(0), kind="stable").tolist()
    sources, targets = lengths.tolist()
    starts = [(0, 0)] * len(order)
    longest, shortest, end = 0, len(order) - 1, 0
    while longest <= shortest:
        source, target, end = end, end, end + width
        while longest <= shortest:
            if source + sources[pair := order[longest]] <= end and target + targets[pair] <= end:
                longest += 1
            elif source + sources[pair := order[shortest]] <= end and target + targets[pair] <= end:
                shortest -= 1
            else:
                break
            starts[pair] = source, target
            source, target = source + sources[pair], target + targets[pair]
    return np.array(starts).T


def side_by_side(batches: Batches, pad: int) -> list[Any]:
    """For a Transformer: tokens, places and owning pairs of the source, the same of the target, and the labels."""
    lengths = np.concatenate([[batch["srclen"].numpy(), batch["tgtlen"].numpy() - 1] for batch in batches], axis=1)
    width = ROW * math.ceil(lengths.max() / ROW)
    starts = _starts(lengths, width)
    count = math.ceil(len(batches) / BATCHES_IN_A_TABLE)
    # At least two rows, since the compiler treats a size of 1 apart.
    rows = rounded_up(max(2, math.ceil((starts.max() // width + 1) / count)), 4)
    fields = np.zeros((7, count * rows * width), np.int64)
    fields[[0, 3, 6]] = pad
    for side, tokens in enumerate((_tokens(batches, "src"), _tokens(batches, "tgt", cut=1))):
        owners = np.repeat(np.arange(lengths.shape[1]), lengths[side])
        places = np.arange(len(tokens)) - (lengths[side].cumsum() - lengths[side])[owners]
        at = starts[side][owners] + places
        fields[3 * side : 3 * side + 3, at] = tokens, places, owners + 1
    fields[6, at] = _tokens(batches, "tgt", shift=1)
    return list(np.ascontiguousarray(fields.reshape(7, count, rows, width).swapaxes(0, 1)))


def one_to_a_row(batches: Batches, pad: int, usual_rows: int) -> list[Any]:
    """For an LSTM, a table for each batch: the source, 1 where it has a token, the target and the labels."""
    tables = []
    for batch in batches:
        source, target = (batch[side].numpy()[:, :, 0] for side in ("src", "tgt"))
        (pairs, source_width), target_width = source.shape, target.shape[1] - 1
        rows = usual_rows if pairs <= usual_rows else rounded_up(pairs, 2)
        table = np.full((4, rows, rounded_up(max(8, source_width, target_width), 3)), pad, np.int64)
        table[0, :pairs, :source_width] = source
        # A spare row has one source token, for the attention to rest on, and no label.
        lengths = np.pad(batch["srclen"].numpy(), (0, rows - pairs), constant_values=1)
        table[1] = np.arange(table.shape[2]) < lengths[:, None]
        table[2:, :pairs, :target_width] = target[:, :-1], target[:, 1:]
        tables.append(table)
    return tables
