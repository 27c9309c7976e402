"""Shipped recipes on benchmarks that have outside figures."""

import time

from benchmarks.bench import Bench
from orchestrator.files import stored_lines
from orchestrator.report.measurements import MeasuredRun, p_value
from orchestrator.scoring.output_checks import length_ratio


def aymara(bench: Bench) -> None:
    settings = {"source": "es", "target": "aym", "data.train": bench.data("text/americasnlp")}
    started = time.monotonic()
    run = MeasuredRun(bench.run("translation-low-resource", "aymara", settings, profile="small"))
    for split in ("dev", "test"):
        first = run.get("transformer", "chrf", split)
        for system in ("transformer", "consensus", "final"):
            chrf = run.get(system, "chrf", split)
            low, high = chrf.resampled.interval()
            ratio = length_ratio(stored_lines(chrf.row.hypotheses), stored_lines(chrf.row.references))
            print(
                f"{split} {system}: chrF {chrf.value:.2f} ±{(high - low) / 2:.2f}; "
                f"length ratio {ratio:.2f}; p = {p_value(chrf, first)} against transformer"
            )
    print(f"the run took {time.monotonic() - started:.0f} s", flush=True)


ROWS = {"aymara": aymara}
