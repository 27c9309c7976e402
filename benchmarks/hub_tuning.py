"""Hub models fine-tuned with `finetune: {}`, against their parents on the test set."""

import resource
from typing import Any

import orchestrator
from benchmarks.bench import Bench
from orchestrator.report.analysis.measurements import MeasuredRun, p_value
from orchestrator.specs.yaml_files import dump_yaml


def _processor_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _compare(bench: Bench, name: str, task: str, model: str, data: dict[str, Any], metric: str) -> None:
    recipe, started = bench.scratch / f"{name}.yaml", _processor_seconds()
    systems = {"parent": {"from": model}, "tuned": {"from": model, "finetune": {}}}
    recipe.write_text(dump_yaml({"format": 1, "task": task, "systems": systems}))
    results: orchestrator.Results = bench.run(str(recipe), name, data, jobs=1)
    tuned, parent = (MeasuredRun(results).get(system, metric) for system in ("tuned", "parent"))
    training = results.record.systems["tuned"].runs[0]
    print(
        f"{model}: {metric} {parent.value:.2f} as it is, {tuned.value:.2f} fine-tuned; "
        f"p = {p_value(tuned, parent):.3f}; {training.trained_with}; "
        f"the run took {_processor_seconds() - started:.0f} s of processor time",
        flush=True,
    )


def t5(bench: Bench) -> None:
    _compare(bench, "tuned-t5", "translation", "google-t5/t5-small", bench.multi30k(), "bleu")


def whisper(bench: Bench) -> None:
    _compare(bench, "tuned-whisper", "speech-cascade", "openai/whisper-tiny", bench.an4(), "wer")


ROWS = {"finetune-t5": t5, "finetune-whisper": whisper}
