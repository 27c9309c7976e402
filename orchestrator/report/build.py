"""Builds the whole report from a results folder."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import remove, write_atomically
from orchestrator.report import formats, latex, name_tables, plots, published, score_tables, sentence_tables, terminal
from orchestrator.report.measurements import MeasuredRun
from orchestrator.report.page import Section, render_page
from orchestrator.report.tables import LEGEND, Table
from orchestrator.scoring.results import RESULTS_FILE, Results, read_results
from orchestrator.text.markdown import markdown_text

_THESIS_TABLES: dict[str, Callable[[MeasuredRun], list[Table]]] = {
    "translit": name_tables.tables,
    "translation": sentence_tables.translation_tables,
    "speech-cascade": sentence_tables.cascade_tables,
}


def _read_runs(folder: Path, names: Sequence[str], profile: str | None) -> list[MeasuredRun]:
    known = sorted(path.parent.name for path in folder.glob(f"*/{RESULTS_FILE}"))
    for name in names:
        if name not in known:
            raise OrchestratorError(
                f"{folder} has no run '{name}'. {suggest(name, known) if known else 'Check --workdir.'}"
            )
    found = [read_results(folder / name) for name in dict.fromkeys(names or known)]
    return [MeasuredRun(results) for results in found if profile in (None, results.profile)]


def _sections(runs: list[MeasuredRun], with_unrun_tasks: bool) -> Iterator[Section]:
    for task, thesis_tables in _THESIS_TABLES.items():
        ours = [run for run in runs if run.task == task]
        if len(ours) > 1:
            yield Section("compared", f"{task}: runs compared", [score_tables.comparison(task, ours)])
        for run in ours:
            general = [score_tables.all_scores(run), score_tables.paired_tests(run), score_tables.data_table(run)]
            tables = [table for table in [*thesis_tables(run), *general] if table.rows]
            yield Section(run.name, f"{run.name} ({run.results.profile} profile)", tables, run=run)
        if with_unrun_tasks and not ours:
            nothing = MeasuredRun(Results(task, task, "thesis", Path(), [], {}))
            yield Section(
                "not-run", f"{task}: not run yet", [table for table in thesis_tables(nothing) if not table.prose]
            )


def _write_documents(sections: list[Section], folder: Path) -> None:
    source = f"Published figures: {published.figures()['citation']}."
    markdown = ["# Results\n", markdown_text(f"{LEGEND} {source}") + "\n"]
    tex = [latex.PREAMBLE, r"\begin{document}", latex.text(f"{LEGEND} {source}") + "\n"]
    for section in sections:
        markdown += [f"## {markdown_text(section.title)}\n", *map(formats.markdown, section.tables)]
        tex += [
            rf"\section*{{{latex.text(section.title)}}}",
            *(latex.section(table) for table in section.tables if not table.detail),
        ]
        for plot in section.plots:
            markdown.append(f"![{plot.title}](<{plot.svg.relative_to(folder)}>)\n")
            drawing = plot.svg.relative_to(folder).with_suffix(".pdf")
            tex.append(rf"\subsection*{{{plot.title}}}\includegraphics[width=\linewidth]{{\detokenize{{{drawing}}}}}")
    write_atomically(folder / "report.md", "\n".join(markdown))
    write_atomically(folder / "report.tex", "\n".join([*tex, "\\end{document}\n"]))
    write_atomically(folder / "index.html", render_page(sections))


def build_report(workdir: Path, names: Sequence[str], profile: str | None = None) -> tuple[list[str], Path]:
    """The terminal's lines, and the page. workdir may also be a results folder that was copied alone."""
    results = workdir if any(workdir.glob(f"*/{RESULTS_FILE}")) else workdir / "results"
    sections = list(_sections(_read_runs(results, names, profile), with_unrun_tasks=not names))
    folder, lines = results / "report", []
    remove(folder / "tables")
    for section in sections:
        files = folder / "tables" / section.key
        files.mkdir(parents=True, exist_ok=True)
        section.plots = plots.draw(section.run, files) if section.run else []
        lines += ["", f"== {section.title} =="]
        said: set[str] = set()
        for table in section.tables:
            formats.write_csv(table, files / f"{table.key}.csv")
            write_atomically(files / f"{table.key}.tex", latex.tabular(table))
            lines += [] if table.detail else terminal.table_lines(table, said)
    _write_documents(sections, folder)
    return [*lines, "", f"{LEGEND} Here, * stands for bold."], folder / "index.html"
