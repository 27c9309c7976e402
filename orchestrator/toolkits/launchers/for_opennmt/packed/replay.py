"""Runs a function of one table as a CUDA graph for each shape. The function leaves its results in lasting tensors."""

from collections.abc import Callable
from typing import Any

import torch


class Direct:
    """On a CPU there is nothing to replay."""

    def __init__(self, compute: Callable[[Any], None]) -> None:
        self._compute = compute

    def forget(self) -> None:
        pass

    def prepare(self, tables: list[Any]) -> None:
        pass

    def run(self, table: Any) -> None:
        self._compute(table)


class Replayed(Direct):
    """All graphs share one pool of memory. That is safe in any order, since none leaves a result there."""

    def __init__(self, compute: Callable[[Any], None], device: torch.device) -> None:
        super().__init__(compute)
        self._device, self._stream = device, torch.cuda.Stream()
        self._graphs: dict[torch.Size, tuple[Any, Any]] = {}
        self.forget()

    def forget(self) -> None:
        """All graphs go together: they share cuBLAS's workspace, and a pool cannot be used after its last graph."""
        torch.cuda.synchronize()
        self._graphs.clear()
        torch.cuda.empty_cache()
        self._pool = torch.cuda.graph_pool_handle()

    def prepare(self, tables: list[Any]) -> None:
        """Capture the shapes that are new. This runs the function, so its results are spoilt."""
        for table in sorted(tables, key=torch.numel, reverse=True):
            if table.shape not in self._graphs:
                # Smaller shapes fit into the blocks of a larger one. The other way round, the pool would only grow.
                if all(table.numel() > shape.numel() for shape in self._graphs):
                    self.forget()
                self._graphs[table.shape] = self._captured(table.to(self._device, copy=True))

    def _captured(self, held: Any) -> tuple[Any, Any]:
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            self._compute(held)  # compiles, tunes and makes workspaces, none of which a capture allows
        torch.cuda.current_stream().wait_stream(self._stream)
        graph = torch.cuda.CUDAGraph()
        # In the default mode, NCCL's watchdog thread would break the capture.
        with torch.cuda.graph(graph, pool=self._pool, stream=self._stream, capture_error_mode="thread_local"):
            self._compute(held)
        return graph, held

    def run(self, table: Any) -> None:
        graph, held = self._graphs[table.shape]
        held.copy_(table.pin_memory(), non_blocking=True)  # torch keeps the pinned block until the copy is done
        graph.replay()
