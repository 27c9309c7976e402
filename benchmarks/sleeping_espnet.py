"""Run in the runtime: the launcher's train(), as beside a GPU, with an update that only sleeps."""

import json
import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock


def main(kind: str, update_seconds: float) -> None:
    """Leaves in waited.json the seconds of waiting, of the whole epoch, and of CPU time spent on batches."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "orchestrator/toolkits/launchers"))
    import run_espnet
    import torch
    from espnet2.asr.espnet_model import ESPnetASRModel
    from espnet2.lm.espnet_model import ESPnetLanguageModel
    from espnet2.train.reporter import SubReporter
    from for_espnet import speedups

    def sleep(model: Any, **_: Any) -> Any:
        time.sleep(update_seconds)
        loss = 0 * next(model.parameters()).sum()
        return loss, {"loss": loss.detach(), "acc": loss.detach()}, torch.tensor(1)

    def timed_batches(_: Any, loader: Any, name: str) -> Any:
        started = asked = time.perf_counter()  # so the start of the workers counts as waiting
        waited, making, resumed = 0.0, -sum(os.times()[2:4]), time.process_time()
        for batch in loader:
            waited += time.perf_counter() - asked
            making += time.process_time() - resumed
            yield batch
            asked, resumed = time.perf_counter(), time.process_time()
        making += sum(os.times()[2:4])  # the workers have ended by now
        Path("waited.json").write_text(json.dumps([waited, asked - started, making]))

    def with_the_pinning_thread(loader: Any, *arguments: Any, **options: Any) -> None:
        """Beside a GPU, a thread of torch receives each batch and copies it to pinned memory."""
        start_loader(loader, *arguments, **options | {"pin_memory": True})

    start_loader, torch.utils.data.DataLoader.__init__ = torch.utils.data.DataLoader.__init__, with_the_pinning_thread
    accelerator = mock.Mock(**{"current_device_index.return_value": 0})
    for module in (torch.utils.data.dataloader, torch.utils.data._utils.pin_memory):
        module.torch = SimpleNamespace(**vars(torch) | {"accelerator": accelerator})
    torch.Tensor.pin_memory = lambda tensor, *_: tensor.clone()
    data_workers = speedups.data_workers
    speedups.data_workers = lambda kind, gpus, cores: data_workers(kind, 1, cores)
    ESPnetASRModel.forward = ESPnetLanguageModel.forward = sleep
    SubReporter.measure_iter_time = timed_batches
    run_espnet.train(run_espnet.parse_options([kind, "train.yaml"]))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
