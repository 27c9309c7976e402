"""CUDA graphs on a CPU. A capture records the operations, and a replay repeats them on the same memory.

As on a GPU, a replay runs none of the captured Python, and a capture refuses whatever would wait for a value.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

_WAITS = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


def waits(operation: Any) -> bool:
    """Whether on a GPU it would wait for the device, or copy a value from the host."""
    return bool(_WAITS & set(operation.tags)) or operation is torch.ops.aten.lift_fresh.default


class Graph(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation: Any, _types: Any, args: Any = (), keywords: Any = None) -> Any:
        if waits(operation):
            raise RuntimeError(f"CUDA error: operation not permitted when stream is capturing ({operation})")
        result = operation(*args, **keywords or {})
        if not (operation.is_view or torch.Tag.inplace_view in operation.tags):
            given, made = tree_map_only(torch.Tensor, lambda each: each.data, ((args, keywords or {}), result))
            self.operations.append((operation, *given, tree_leaves(made)))
        return result

    @torch.no_grad()
    def replay(self) -> None:
        for operation, args, keywords, places in self.operations:
            for place, value in zip(places, tree_leaves(operation(*args, **keywords)), strict=True):
                if place is not None and place.data_ptr() != value.data_ptr():
                    place.copy_(value)


@contextmanager
def _capture(graph: Graph, pool: Any, stream: Any, capture_error_mode: str) -> Iterator[None]:
    with graph:
        yield


def install() -> None:
    stream = SimpleNamespace(wait_stream=lambda _other: None)
    torch.cuda.Stream = torch.cuda.current_stream = lambda: stream
    torch.cuda.stream = nullcontext
    torch.cuda.synchronize = torch.cuda.graph_pool_handle = lambda: None
    torch.cuda.CUDAGraph, torch.cuda.graph = Graph, _capture
    torch.Tensor.pin_memory = torch.Tensor.clone
