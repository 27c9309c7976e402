"""The OpenNMT-py launcher with a CPU process in place of each GPU. It takes run_opennmt.py's arguments.

Only the device and the transport differ from a real run. A spawned rank imports this file again, as its main
module, and so gets the same stand-ins.
"""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[1] / "orchestrator/toolkits/launchers"))

import run_opennmt
import torch
from run_opennmt import onmt, support

from testbed import stand_in_graphs


def install():
    os.environ["GLOO_SOCKET_IFNAME"] = "lo" if sys.platform == "linux" else "lo0"
    meet, iterate = torch.distributed.init_process_group, onmt.train_single.build_dynamic_dataset_iter
    torch.distributed.init_process_group = lambda **options: meet(**options | {"backend": "gloo"})
    onmt.train_single.build_dynamic_dataset_iter = lambda *args, **more: iterate(*args, **more | {"device_id": -1})
    onmt.model_builder.use_gpu = onmt.utils.misc.use_gpu = lambda _opt: False
    torch.cuda.set_device = support.check_gpu = lambda _number: None
    torch.cuda.get_device_name = lambda _number: "stand-in GPU"
    torch.cuda.ByteTensor = torch.ByteTensor
    torch.Tensor.cuda = lambda tensor: tensor
    torch.cuda.is_bf16_supported = lambda **_: True
    stand_in_graphs.install()


if __name__ in ("__main__", "__mp_main__"):
    install()
if __name__ == "__main__":
    run_opennmt.main()
