"""The report as one HTML file that needs no network."""

import base64
import gzip
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from orchestrator.messages import duration
from orchestrator.report import published
from orchestrator.report.measurements import MeasuredRun, Measurement, lines_of
from orchestrator.report.plots import Plot
from orchestrator.report.tables import LEGEND, Table
from orchestrator.specs.yaml_files import dump_yaml

MAX_OUTPUT_BYTES = 5_000_000  # packed; the page must stay small enough to mail


@dataclass
class Section:
    key: str  # its folder
    title: str
    tables: list[Table]
    plots: list[Plot] = field(default_factory=list)
    run: MeasuredRun | None = None


def _output_set(run: MeasuredRun, outputs: list[Measurement]) -> dict[str, Any]:
    first = outputs[0].row
    language = first.system.partition("/")[0] if "/" in first.system else ""
    what = language or {"ned": "all languages", "wer": "recognition", "chrf": "translation"}[first.metric]
    return {
        "title": f"{run.name}: {what}, {first.split}"
        + (" (cascade)" if any("+" in each.row.system for each in outputs) else ""),
        "unit": "characters" if first.metric == "ned" else "words",
        "error": {"ned": "NED", "wer": "WER", "chrf": "100 − chrF"}[first.metric],
        "total": first.n,
        "lines": list(range(1, first.n + 1)),
        "sources": lines_of(first.sources) if first.sources and first.metric != "wer" else [],
        "references": lines_of(first.references),
        "systems": [run.title(each.row.system) for each in outputs],
        "outputs": [lines_of(each.row.hypotheses) for each in outputs],
        "errors": [[round(error) for error in each.segment_errors] for each in outputs],
    }


def _thinned(outputs: dict[str, Any], most: int) -> dict[str, Any]:
    """Every nth line, and a line's outputs together, since alike text packs best."""
    stride = -(-outputs["total"] // most)
    thinned = {key: outputs[key][::stride] for key in ("lines", "sources", "references")}
    return outputs | thinned | {key: list(zip(*outputs[key], strict=True))[::stride] for key in ("outputs", "errors")}


def _packed_outputs(runs: list[MeasuredRun]) -> str:
    sets = [
        _output_set(run, outputs)
        for run in runs
        for outputs in run.by_test_set("ned", "wer", "chrf")
        if outputs[0].row.split != "dev"
    ]
    most = max((each["total"] for each in sets), default=1)
    while True:
        text = json.dumps([_thinned(each, most) for each in sets], ensure_ascii=False, separators=(",", ":"))
        packed = gzip.compress(text.encode(), compresslevel=6, mtime=0)
        if len(packed) <= MAX_OUTPUT_BYTES or most == 1:
            return base64.b64encode(packed).decode()
        most = max(1, most // 3)


def _curve(points: list[dict[str, Any]]) -> dict[str, Any]:
    """A learning curve in a box 300 wide and 90 high."""
    key = "accuracy" if points[0]["accuracy"] is not None else "loss"
    values, last = [point[key] for point in points], points[-1]["step"]
    low, high = min(values), max(values)
    places = [(300 * point["step"] / last, 90 * (high - point[key]) / (high - low or 1)) for point in points]
    return {
        "key": key,
        "low": low,
        "high": high,
        "last": last,
        "points": " ".join(f"{x:.0f},{y:.0f}" for x, y in places),
    }


def render_page(sections: list[Section]) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        yaml=dump_yaml,
        curve=_curve,
        duration=duration,
        base64=lambda path: base64.b64encode(path.read_bytes()).decode(),
    )
    outputs = _packed_outputs([section.run for section in sections if section.run])
    template = environment.get_template("page.html")
    return template.render(sections=sections, outputs=outputs, legend=LEGEND, citation=published.figures()["citation"])
