"""The report as one HTML file that needs no network."""

import base64
from pathlib import Path

from orchestrator.report.content import curves, settings
from orchestrator.report.content.outputs import packed_outputs, text_attributes
from orchestrator.report.rendering import latex_tables, plain_tables, plots
from orchestrator.report.sections import DotPlot, Plot, Section
from orchestrator.report.tables import LEGEND, Cell, Quoted


def _cell_attributes(cell: Cell) -> dict[str, str]:
    return text_attributes(cell.language) if isinstance(cell, Quoted) else {}


def _dot_axis(plot: DotPlot) -> curves.Axis:
    figures = [dot.figure for dot in plot.dots]
    values = [
        value for each in figures if each.measured is not None for value in (each.measured, *(each.interval or ()))
    ]
    return curves.axis([*values, 0] if plot.from_zero or not values else values)


def _tick(value: float) -> str:
    return f"{value / 1000:g}k" if abs(value) >= 10_000 else f"{value:,g}"


def render_page(sections: list[Section], folder: Path) -> str:
    """The sections' plots must already be in the report's folder."""
    import jinja2

    def pictures(section: Section, plot: Plot) -> list[str]:
        wide = (folder / section.path(plot.key, "svg")).read_bytes()
        drawn = map(base64.b64encode, (wide, plots.for_a_phone(plot, section)))
        return [f"data:image/svg+xml;base64,{each.decode()}" for each in drawn]

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(
        csv=plain_tables.csv_text,
        latex=latex_tables.exported,
        attributes=_cell_attributes,
        dot_axis=_dot_axis,
        tick=_tick,
    )
    environment.globals.update(
        charts=curves.charts, cards=settings.cards, pictures=pictures, WIDTH=curves.WIDTH, HEIGHT=curves.HEIGHT
    )
    explanations = [each for section in sections for each in section.explanations]
    outputs = dict(zip((each.contest for each in explanations), packed_outputs(explanations), strict=True))
    return environment.get_template("page.html").render(sections=sections, outputs=outputs, legend=LEGEND)
