"""Patches that only make ESPnet faster. ORCHESTRATOR_SPEED_PATCHES=off leaves them all out."""

import argparse
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch

_MOST_WORKERS = {"asr": 4, "st": 4, "lm": 1}  # each worker gets a copy of the LM's text, and one is fast enough
_SHARED_BYTES_PER_WORKER = {"asr": 256e6, "st": 256e6, "lm": 16e6}  # eight batches at the thesis' sizes
_SHARED_MEMORY = Path("/dev/shm")


def skip_unused_imports() -> None:
    """ESPnet imports these whenever they are installed, which doubles its start-up time."""
    sys.modules.update(dict.fromkeys(["transformers", "wandb"]))  # type: ignore[arg-type]


def data_workers(kind: str, gpus: int, cores: int) -> int:
    """How many processes make batches ahead. None on a CPU, where the update itself needs every core."""
    if not gpus:
        return 0
    workers = max(1, min(_MOST_WORKERS[kind], cores - 1))
    if _SHARED_MEMORY.exists():  # batches travel through it, and a container may have as little as 64 MB
        workers = min(workers, int(shutil.disk_usage(_SHARED_MEMORY).free // _SHARED_BYTES_PER_WORKER[kind]))
    if not workers:
        print(f"{_SHARED_MEMORY} is too small to make batches ahead, so the GPU will wait for them.", file=sys.stderr)
    return workers


def is_plain_text(args: argparse.Namespace) -> bool:
    """Whether each character of the LM's text is one token, as the two patches below assume."""
    inputs = [*args.train_data_path_and_name_and_type, *args.valid_data_path_and_name_and_type]
    return (
        [tuple(each[1:]) for each in inputs] == [("text", "text")] * 2
        and (args.token_type, args.iterator_type) == ("char", "sequence")
        and args.use_preprocessor
        and not (args.cleaner or args.non_linguistic_symbols or args.multi_task_dataset)
    )


def write_line_lengths(args: argparse.Namespace, folder: Path) -> None:
    """All that an LM needs of --collect_stats, which would make a tensor of every line to measure it."""
    for phase in ("train", "valid"):
        text = getattr(args, f"{phase}_data_path_and_name_and_type")[0][0]
        (folder / phase).mkdir(parents=True, exist_ok=True)
        with open(text, encoding="utf-8") as lines, open(folder / phase / "text_shape", "w") as shapes:
            for line in lines:
                key, *words = line.rstrip().split(maxsplit=1)
                shapes.write(f"{key} {len(words[0]) if words else 0}\n")


class _Lines:
    """An LM's text, which becomes token ids a batch at a time."""

    def __init__(self, dataset: Any) -> None:
        self._lines, converter = dataset.loader_dict["text"], dataset.preprocess.token_id_converter
        self._ids = np.full(sys.maxunicode + 1, converter.unk_id, dtype=np.int32)
        for token, number in converter.token2id.items():
            if len(token) == 1:
                self._ids[ord(token)] = number
        self._ids[ord(" ")] = converter.tokens2ids([dataset.preprocess.tokenizer.space_symbol])[0]

    def __getitem__(self, key: str) -> tuple[str, str]:
        return key, self._lines[key]

    def collate(self, examples: list[tuple[str, str]]) -> tuple[list[str], dict[str, Any]]:
        keys, lines = zip(*examples, strict=True)
        lengths = np.array([len(line) for line in lines], dtype=np.int64)
        characters = np.frombuffer("".join(lines).encode("utf-32-le"), dtype="<u4")
        padded = np.zeros((len(lines), lengths.max()), dtype=np.int64)
        padded[np.arange(lengths.max()) < lengths[:, None]] = self._ids[characters]
        return list(keys), {"text": torch.from_numpy(padded), "text_lengths": torch.from_numpy(lengths)}


def number_lines_by_the_batch(task: Any) -> None:
    """ESPnet takes longer to number and pad a batch of lines, one by one, than a GPU takes to learn from it."""
    stock = task.build_sequence_iter_factory

    def build_sequence_iter_factory(**options: Any) -> Any:
        factory = stock(**options)
        factory.dataset = _Lines(factory.dataset)
        factory.collate_fn = factory.dataset.collate
        return factory

    task.build_sequence_iter_factory = build_sequence_iter_factory


def convolve_channels_last() -> None:
    """On a CPU, torch otherwise compiles a kernel for each new length of batch, and runs it several times slower."""
    stock_1d, stock_2d = torch.nn.Conv1d.forward, torch.nn.Conv2d.forward

    def over_time(layer: Any, frames: Any) -> Any:
        if layer.padding_mode != "zeros" or isinstance(layer.padding, str):
            return stock_1d(layer, frames)
        planes = frames.unsqueeze(2).contiguous(memory_format=torch.channels_last)
        shape = (1, *layer.stride), (0, *layer.padding), (1, *layer.dilation), layer.groups
        return torch.nn.functional.conv2d(planes, layer.weight.unsqueeze(2), layer.bias, *shape).squeeze(2)

    torch.nn.Conv1d.forward = over_time
    torch.nn.Conv2d.forward = lambda layer, planes: stock_2d(layer, planes.to(memory_format=torch.channels_last))


def batch_the_rnn_decoder() -> None:
    """ESPnet's RNN decoder scores one hypothesis at a time, which also keeps the LM and CTC from batching."""
    from espnet2.asr.decoder.rnn_decoder import RNNDecoder
    from espnet2.legacy.nets.scorer_interface import BatchScorerInterface

    def batch_score(self: Any, prefixes: Any, states: list[Any], encoded: Any) -> tuple[Any, list[Any]]:
        attention = self.att_list[0]
        if states[0] is None:
            # One hypothesis is enough to cache the encoder's projection: it broadcasts over the beam.
            attention.reset()
            attention(encoded[:1], [encoded.size(1)], None, None)
            hidden = cells = encoded.new_zeros(self.dlayers, len(states), self.dunits)
            weights = None
        else:
            hidden, cells = (torch.stack([state[part] for state in states], dim=1) for part in (0, 1))
            weights = torch.stack([state[2] for state in states])
        context, weights = attention(encoded, [encoded.size(1)], hidden[0], weights)
        inputs = torch.cat((self.embed(prefixes[:, -1]), context), dim=1)
        hidden, cells = self.rnn_forward(inputs, list(hidden), list(cells), hidden, cells)
        top = torch.cat((hidden[-1], context), dim=1) if self.context_residual else hidden[-1]
        new_states = zip(torch.stack(hidden, dim=1), torch.stack(cells, dim=1), weights, strict=True)
        return self.output(top).log_softmax(dim=1), list(new_states)

    RNNDecoder.batch_score = batch_score
    RNNDecoder.batch_init_state = lambda self, encoded: None
    RNNDecoder.__bases__ += (BatchScorerInterface,)
