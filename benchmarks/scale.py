"""The thesis' 91 transliteration systems, and ten times as many."""

from pathlib import Path

from benchmarks.bench import PROGRAM, Bench, timed
from orchestrator.experiments.runner import Run, RunOptions
from orchestrator.thesis import published
from testbed import made_up_runs


def _finished(folder: Path, sizes: dict[str, int]) -> list[object]:
    """The command of a run that is already finished."""
    setting = f"data.names={made_up_runs.names_table(folder / 'names', sizes)}"
    made_up_runs.finish(Run(RunOptions("translit", "thesis", [setting], workdir=folder)))
    command = [*PROGRAM, "run", "translit", "--profile", "thesis", "--set", setting, "--workdir", folder]
    timed(*command)
    return command


def rerun(bench: Bench) -> None:
    for languages in (13, 130):
        command = _finished(bench.scratch / str(languages), {f"xx-{n}": 50 for n in range(languages)})
        print(f"{7 * languages} systems: {min((timed(*command) for _ in range(3)), key=lambda each: each.seconds)}")


def report(bench: Bench) -> None:
    _finished(bench.scratch, {language: row["pairs"] for language, row in published.names().items()})
    took = timed(*PROGRAM, "report", "--workdir", bench.scratch)
    print(
        f"91 systems: {took}; the page has {(bench.scratch / 'results/report/index.html').stat().st_size / 1e6:.1f} MB"
    )


def start_up(bench: Bench) -> None:
    (text := bench.scratch / "text").write_text("One short line of text.\n")
    for command in (
        ["--help"],
        ["render", "translit", "--profile", "thesis", "--out", bench.scratch],
        ["score", "bleu", text, text],
    ):
        print(f"{command[0]}: {min(timed(*PROGRAM, *command).seconds for _ in range(3)):.2f} s")


ROWS = {"rerun": rerun, "report": report, "start-up": start_up}
