"""The options that the launcher takes, and those that it refuses."""

from functools import partial

import run_opennmt
import torch
import yaml
from for_all import support
from opennmt_training import RENDERED, in_child, log
from run_opennmt import onmt


def test_opennmt_knows_every_key():
    for name, tool in (("train.yaml", onmt.bin.train), ("decode.yaml", onmt.bin.translate)):
        found = [path for path in RENDERED.rglob(name) if "src_vocab" in path.with_name("train.yaml").read_text()]
        assert found
        for path in {path.read_text(): path for path in found}.values():
            opt = run_opennmt.parse(tool._get_parser(), str(path))
            for key, value in yaml.safe_load(path.read_text()).items():
                assert key in ("data", "model") or getattr(opt, key) == value, (path, key)


def test_a_gpu_that_runs_no_kernel_is_refused():
    def unfit(_tensor):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with...")

    torch.cuda.is_available, torch.Tensor.cuda = lambda: True, unfit
    assert in_child(partial(support.check_gpu, 1)) == 1
    assert "cannot run on this machine's GPU (CUDA error: no kernel image is available)" in log()
