import re

import pytest
import yaml
from helpers import ROOT, write

from orchestrator import OrchestratorError
from orchestrator.specs.cluster import ClusterSpec, JobSpec, load_cluster

PAGE = (ROOT / "docs/cluster.md").read_text()


def test_the_file_in_the_docs(tmp_path):
    cluster = load_cluster(write(tmp_path / "cluster.yaml", re.search(r"```yaml\n(.*?)```", PAGE, re.S)[1]))
    training, without_gpu = cluster.job("train"), cluster.job("train", uses_gpu=False)
    assert (cluster.torch, training.partition, training.gpus, training.cpus) == ("cu126", "gpu", 4, 4)
    assert (without_gpu.partition, without_gpu.memory_gb) == ("cpu", 48) and cluster.job("score").local
    assert all(f"`{key}`" in PAGE for key in {*JobSpec.model_fields, *ClusterSpec.model_fields} - {"format"})


A100 = "partition: gpu, gpus: 1, account: a, sbatch: {constraint: a100, comment: x}"


@pytest.mark.parametrize(
    ("file", "stage", "place"),
    [
        (f"default: {{partition: cpu, account: b}}\ndecode: {{{A100}}}", "decode", ("cpu", "b", {})),
        (f"train: {{{A100}}}", "train", (None, None, {})),
        (f"train: {{{A100}}}\nprepare: {{partition: cpu}}", "train", ("cpu", None, {})),
        (f"default: {{{A100}}}", "prepare", (None, "a", {"comment": "x"})),
        (f"default: {{{A100}}}\ndecode: {{gpus: 0}}", "decode", (None, "a", {"comment": "x"})),
        (f"default: {{{A100}}}\nprepare: {{partition: cpu, sbatch: {{}}}}", "score", ("cpu", "a", {})),
        ("default: {partition: gpu, gpus: 1}\nscore: {partition: short}", "score", ("short", None, {})),
        ("default: {partition: all}\ntrain: {gpus: 2}\nprepare: {partition: big}", "train", ("all", None, {})),
        ("train: {partition: gpu, gpus: 1}\nprepare: {partition: big}", "score", (None, None, {})),
        ("default: {partition: cpu}\ntrain: {partition: long}", "train", ("long", None, {})),
    ],
)
def test_where_a_step_without_a_gpu_goes(file, stage, place):
    job = ClusterSpec(**yaml.safe_load(file)).job(stage, uses_gpu=False)
    assert (job.partition, job.account, job.sbatch) == place


@pytest.mark.parametrize("build", ["12.6", "cuda", "cu126 --index x"])
def test_torch_names_a_build(tmp_path, build):
    with pytest.raises(OrchestratorError, match="Name a build of torch, such as cpu, cu126"):
        load_cluster(write(tmp_path / "cluster.yaml", f"torch: {build}"))
