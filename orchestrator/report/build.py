"""Builds the whole report from a results folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.collecting import distinct
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import remove_outputs, write_output
from orchestrator.report.analysis.between_runs import comparison
from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.content.run_section import run_section
from orchestrator.report.rendering import latex, latex_tables, plain_tables, plots
from orchestrator.report.rendering.page import render_page
from orchestrator.report.sections import Section
from orchestrator.report.tables import LEGEND
from orchestrator.scoring.results import RESULTS_FILE, read_results
from orchestrator.text.markdown import markdown_text
from orchestrator.thesis import additions

_TASK_ORDER = ("translit", "translation", "speech-cascade")


@dataclass(frozen=True)
class Report:
    sections: list[Section]
    page: Path


def _read_runs(folder: Path, names: Sequence[str], profile: str | None) -> list[MeasuredRun]:
    known = sorted(path.parent.name for path in folder.glob(f"*/{RESULTS_FILE}"))
    for name in names:
        if name not in known:
            raise OrchestratorError(
                f"{folder} has no run '{name}'. {suggest(name, known) if known else 'Check --workdir.'}"
            )
    found = [read_results(folder / name) for name in distinct(names or known)]
    return [MeasuredRun(results) for results in found if profile in (None, results.profile)]


def _sections(runs: list[MeasuredRun], with_unrun_tasks: bool) -> list[Section]:
    sections = []
    for task in distinct([*_TASK_ORDER, *(run.record.task for run in runs)]):
        of_task = [run_section(run) for run in runs if run.record.task == task]
        for section in of_task:
            section.parts += additions.parts(section.run) if section.run else []
        sections += of_task
        sections += comparison(task, [each.contest for section in of_task for each in section.explanations])
    return sections + (additions.not_run(runs) if with_unrun_tasks else [])


def legend(sections: list[Section]) -> str:
    return " ".join(distinct([LEGEND, *(part.legend for each in sections for part in each.parts if part.legend)]))


def _markdown(sections: list[Section]) -> str:
    blocks = ["# Results\n", markdown_text(legend(sections)) + "\n"]
    for section in sections:
        blocks.append(f"## {markdown_text(section.title)}\n")
        blocks += [plain_tables.markdown_sentence(text) + "\n" for text in section.answer]
        blocks += [f"> {plain_tables.markdown_sentence(text)}\n" for text in section.warnings]
        blocks += map(plain_tables.markdown, section.tables())
        blocks += [f"![{markdown_text(plot.title)}](<{section.path(plot.key, 'svg')}>)\n" for plot in section.plots()]
    return "\n".join(blocks)


def _latex(sections: list[Section]) -> str:
    blocks = [latex.PREAMBLE, r"\begin{document}", latex.text(legend(sections)) + "\n"]
    for section in sections:
        blocks.append(rf"\section*{{{latex.text(section.title)}}}")
        blocks += [latex.sentence(text) + "\n" for text in [*section.answer, *section.warnings]]
        blocks += [latex_tables.exported(table, section) for table in section.tables() if not table.detail]
        blocks += [latex.picture(plot.title, section.path(plot.key, "pdf")) for plot in section.plots()]
    return "\n".join([*blocks, "\\end{document}\n"])


def build_report(workdir: Path, names: Sequence[str], profile: str | None = None) -> Report:
    """Write the page, the documents and each table. workdir may also be a results folder that was copied alone."""
    results = workdir if any(workdir.glob(f"*/{RESULTS_FILE}")) else workdir / "results"
    sections, folder = _sections(_read_runs(results, names, profile), with_unrun_tasks=not names), results / "report"
    remove_outputs(folder / "tables")
    for section in sections:
        (folder / "tables" / section.key).mkdir(parents=True, exist_ok=True)
        for plot in section.plots():
            plots.save(plot, section, folder)
        for table in section.tables():
            sheet = "\ufeff" + plain_tables.csv_text(table, section)  # without that mark, Excel guesses the encoding
            write_output(folder / section.path(table.key, "csv"), sheet)
            write_output(folder / section.path(table.key, "tex"), latex_tables.exported(table, section))
    write_output(folder / "report.md", _markdown(sections))
    write_output(folder / "report.tex", _latex(sections))
    write_output(folder / "index.html", render_page(sections, folder))
    return Report(sections, folder / "index.html")
