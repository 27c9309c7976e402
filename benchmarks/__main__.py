import argparse
import pkgutil
import platform
from importlib import import_module
from pathlib import Path

import benchmarks
from benchmarks.bench import Bench
from orchestrator.engine.devices import usable_cores

_names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"]
ROWS = {name: row for each in _names for name, row in getattr(import_module(f"benchmarks.{each}"), "ROWS", {}).items()}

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
