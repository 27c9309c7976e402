"""The systems' outputs and what explains them, packed for the page's script to open on demand."""

import base64
import gzip
import json
from typing import Any

import numpy as np

from orchestrator.collecting import distinct
from orchestrator.report.analysis.explain import Explanation
from orchestrator.report.analysis.measurements import lines_of, p_value
from orchestrator.report.tables import Table
from orchestrator.report.wording import metric_name
from orchestrator.scoring.bootstrap import SIGNIFICANCE
from orchestrator.specs.routes import RECOGNITION
from orchestrator.text.direction import ANY_LANGUAGE
from orchestrator.text.languages import language

MAX_OUTPUT_BYTES = 5_000_000  # packed; the page must stay small enough to mail
_ALWAYS_KEPT = 50  # lines of a sample: those on which the systems differ most


def text_attributes(code: str) -> dict[str, str]:
    """HTML's lang and dir. The language picks the font for Han characters, and the side on which a line starts."""
    if code == ANY_LANGUAGE:
        return {"lang": "", "dir": "auto"}
    return {"lang": code, "dir": "rtl" if language(code).right_to_left else "auto"}


def _as_data(table: Table) -> dict[str, Any]:
    rows = [[cell if isinstance(cell, str) else cell.measured for cell in row] for row in table.rows]
    return {"title": table.title, "header": table.header, "rows": rows, "notes": table.notes}


def _overview(explanation: Explanation) -> dict[str, Any]:
    contest, by_line = explanation.contest, explanation.contest.outputs[0].row.metric
    entries, pair = contest.entries, [contest.winner, contest.runner_up or next(iter(contest.bounds), contest.winner)]
    return {
        "metric": metric_name(contest.metric),
        "lowerIsBetter": contest.winner.metric.lower_is_better,
        "lineMetric": metric_name(by_line),
        "lineScoreIsError": contest.outputs[0].metric.lower_is_better,
        "byCharacter": contest.by_character,
        "heardByCharacter": not language(contest.direction.source).spaces,
        "short": by_line == "ned",
        "source": text_attributes(contest.direction.source),
        "target": text_attributes(contest.direction.target),
        "total": contest.lines,
        "systems": [each.system for each in contest.entries],
        "scores": [each.value for each in contest.entries],
        "bases": [each.record.base for each in entries],
        "bleus": [each.bleu for each in entries],
        # In thousandths, and each against those before it: a few bits for a pair, once packed.
        "p": [
            [int(1000 * (p_value(one, other) or 1) + 1e-6) for other in entries[:at]] for at, one in enumerate(entries)
        ],
        "significance": SIGNIFICANCE,
        "pair": [contest.entries.index(each) for each in pair],
        "breakdowns": list(map(_as_data, explanation.breakdowns)),
        "confusions": explanation.confusions and _as_data(explanation.confusions),
    }


def _packed(explanation: Explanation, most: int) -> bytes:
    """With about `most` lines: every nth, and those on which the systems differ most."""
    contest, outputs = explanation.contest, explanation.contest.outputs
    errors, first = np.array([each.segment_errors for each in outputs]), outputs[0].row
    lines = np.arange(0, contest.lines, -(-contest.lines // most))
    lines = np.union1d(lines, np.argsort(np.ptp(errors, axis=0))[-min(most, _ALWAYS_KEPT) :])
    kept = lines.tolist()

    def sample(path: Any) -> list[str]:
        return list(map(lines_of(path).__getitem__, kept))

    heard = [contest.run.heard(each.system, contest.split) for each in contest.entries]
    # A recognizer's lines may be cut otherwise than the translations' references.
    recognizers = distinct(each for each in heard if each and each.row.n == contest.lines)
    texts = {
        "heardBy": [recognizers.index(each) if each in recognizers else None for each in heard],
        "heard": [[each.system, sample(each.row.hypotheses), sample(each.row.references)] for each in recognizers],
        "lines": (lines + 1).tolist(),
        "sources": sample(first.sources) if first.sources and contest.purpose is not RECOGNITION else [],
        # A line's reference and outputs stay together, since alike text packs best.
        "texts": list(zip(sample(first.references), *(sample(each.row.hypotheses) for each in outputs), strict=True)),
        "errors": errors[:, lines].round().astype(int).tolist(),
    }
    text = json.dumps(_overview(explanation) | texts, ensure_ascii=False, separators=(",", ":"))
    return gzip.compress(text.encode(), compresslevel=5, mtime=0)


def packed_outputs(explanations: list[Explanation]) -> list[str]:
    """Base64 of gzipped JSON for each. If all together are too large, the longest sets are sampled."""
    most = max((each.contest.lines for each in explanations), default=1)
    packed = [_packed(each, most) for each in explanations]
    while sum(map(len, packed)) > MAX_OUTPUT_BYTES and most > 1:
        most = max(1, most // 3)
        pairs = zip(explanations, packed, strict=True)
        packed = [_packed(each, most) if each.contest.lines > most else whole for each, whole in pairs]
    return [base64.b64encode(each).decode() for each in packed]
