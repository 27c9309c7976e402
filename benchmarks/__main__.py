import argparse
import platform
from pathlib import Path

from benchmarks import faults, inference, preparation, quality, scale, speed
from benchmarks.bench import Bench
from orchestrator.engine.devices import usable_cores

ROWS = {
    name: row for module in (preparation, scale, faults, inference, speed, quality) for name, row in module.ROWS.items()
}

parser = argparse.ArgumentParser(prog="make benchmark DATA=FOLDER ARGS=ROW")
parser.add_argument("rows", nargs="+", choices=ROWS, metavar="ROW", help=", ".join(ROWS))
parser.add_argument("--data", type=Path, help="the folder of real data that docs/benchmarks.md describes")
parser.add_argument("--workdir", type=Path, default=Path("work/benchmarks"), help="trained models are reused from here")
arguments = parser.parse_args()
print(f"{platform.machine()}, {usable_cores()} core(s)")
for name in arguments.rows:
    print(f"\n== {name}", flush=True)
    with Bench(arguments.data, arguments.workdir) as bench:
        ROWS[name](bench)
