"""Times networks as steps, so that they run where a real training would: on a GPU, or in a Slurm job."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from orchestrator.checkup.estimates import Estimate, Timed, Timings
from orchestrator.checkup.placement import Placement
from orchestrator.checkup.workloads import Network, Training
from orchestrator.engine.devices import find_gpus
from orchestrator.engine.local import LocalExecutor
from orchestrator.engine.progress import ProgressView
from orchestrator.engine.scheduler import Executor, Scheduler
from orchestrator.engine.slurm import executor as slurm
from orchestrator.engine.slurm.queue import cancel
from orchestrator.engine.step import Step
from orchestrator.engine.store import Store
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.specs.cluster import load_cluster
from orchestrator.toolkits.launch import Launched

_A_WHOLE_GPU = 1000


def time_networks(job: Job) -> dict[str, Any]:
    requests = job.settings["requests"]
    timer, answers = Launched("timing", [f"--gpus={job.gpus}"], job), []
    for done, request in enumerate(requests):
        job.report(done, len(requests))
        answers.append(timer.ask(request))
    return {"timings": answers}


def _run(step: Step, placement: Placement) -> dict[str, Any]:
    store, cluster = Store(placement.workdir), load_cluster(placement.cluster) if placement.cluster else None
    store.create()
    local = LocalExecutor(store, [step], 1, [] if cluster else find_gpus(placement.gpus))
    executor: Executor = slurm.SlurmExecutor(store, cluster.job, cluster.max_jobs, local) if cluster else local
    view = ProgressView(store, 1)
    scheduler = Scheduler(store, [step], executor, view)
    try:
        scheduler.run(lambda: False)
    finally:
        view.close()
        if cluster and not store.step(step.key).is_done():
            cancel(store, [step.key])
    if scheduler.failures:
        raise OrchestratorError(scheduler.failures[step])
    return store.step(step.key).result()


def estimate_trainings(trainings: Sequence[Training], placement: Placement) -> list[Estimate]:
    """Each distinct network is timed once, up to the largest batch that any of its trainings has."""
    networks: list[Network] = []
    requests = []
    for training in sorted(trainings, key=lambda each: -each.examples):
        if training.network not in networks:
            networks.append(training.network)
            requests.append(asdict(training.network) | {"examples": training.examples, "batches": training.batches})
    step = Step("time", "the thesis' networks", "train", time_networks, {"requests": requests}, gpu_gb=_A_WHOLE_GPU)
    answers = _run(step, placement)["timings"]
    timings = [Timings(**answer | {"timed": [Timed(**each) for each in answer["timed"]]}) for answer in answers]
    return [Estimate(each, timings[networks.index(each.network)]) for each in trainings]
