"""How soon the page of the thesis' 91 transliteration systems can be read in Chromium, and how a page grows."""

import shutil
import time
from pathlib import Path

from benchmarks.bench import PROGRAM, Bench, timed
from orchestrator.experiments.runner import Run, RunOptions
from orchestrator.thesis import published
from testbed import made_up_runs
from testbed.made_up_studies import many_systems

_PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def time_page(path: Path) -> None:
    """The best of three: until the answer is painted, and then until a comparison of two systems is."""
    from playwright.sync_api import sync_playwright

    timings = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(3):
            page = browser.new_page(offline=True)
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable")
            started = time.monotonic()
            page.goto(path.as_uri())
            page.evaluate(_PAINTED)
            loaded = time.monotonic()
            metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
            opened = time.monotonic()
            page.locator("[data-part=compare] > summary").first.click()
            page.locator(".differences li").first.wait_for()
            timings.append((loaded - started, metrics["ProcessTime"], time.monotonic() - opened))
            page.close()
    opening, working, comparing = map(min, zip(*timings, strict=True))
    size = path.stat().st_size / 1e6
    print(f"{size:.1f} MB: the page opens in {opening:.2f} s, for which its process takes {working:.2f} s of CPU")
    print(f"A comparison of two systems opens in {comparing:.2f} s more")


def report_page(bench: Bench) -> None:
    sizes = {language: row["pairs"] for language, row in published.names().items()}
    setting = f"data.names={made_up_runs.names_table(bench.scratch / 'names', sizes)}"
    options = RunOptions("translit", "thesis", [setting], workdir=bench.scratch)
    made_up_runs.finish(Run(options))
    Run(options).execute()
    timed(*PROGRAM, "report", "--workdir", bench.scratch)
    time_page(bench.scratch / "results/report/index.html")


def report_size(bench: Bench) -> None:
    for count in (50, 150):
        results = many_systems(bench.scratch / f"{count}-systems/study", count).write().parent
        timed(*PROGRAM, "report", "--workdir", results)
        size = (results / "report/index.html").stat().st_size
        print(f"{count} systems: the page has {size / 1e6:.2f} MB, or {size / count / 1e3:.1f} kB for each")


ROWS = {"report-page": report_page, "report-size": report_size}
