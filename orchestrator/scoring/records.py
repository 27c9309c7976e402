"""All of results.json as typed records. docs/results.md explains each key."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from orchestrator.text.direction import Direction

GOLD = "gold"  # the recognizer of a cascade that translates the true transcript
SEPARATE = "directions"  # the kind of a system whose parts are a model, or a choice, for each direction


class ResultsRecord(BaseModel):
    """Keys that this release does not know are kept, and keys that were never given are not written."""

    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

    def stored(self) -> dict[str, Any]:
        """The record as it stands in the file."""
        return self.model_dump(mode="json", exclude_unset=True)


class OutputRecord(ResultsRecord):
    """Signs of bad output. All but the first are shares of the lines, from 0 to 1."""

    length_ratio: float | None = None  # the output's length over the reference's
    looping: float | None = None
    copied: float | None = None
    at_limit: float | None = None


class RowRecord(ResultsRecord):
    """One score of one seed. The paths are relative to results.json."""

    system: str
    split: str
    metric: str
    value: float
    n: int
    signature: str
    hypotheses: str
    references: str
    sources: str | None = None
    seed: int | None = None
    unknown_words: dict[str, int] | None = None
    further_references: list[str] = []
    frequencies: str | None = None  # lines of "word TAB count in the training data"
    speakers: str | None = None  # a name for each line
    statistics: str | None = None  # for each line, the numbers whose sums give the value
    mean_of: list[str] = []  # the systems, one for each direction, whose mean the value is
    output: OutputRecord | None = None
    in_training: int | None = None  # lines that are also training data; None if none is at hand


class SummaryRecord(ResultsRecord):
    """One score over its seeds."""

    system: str
    split: str
    metric: str
    seeds: int
    mean: float
    sd: float | None = None


class CurvePoint(ResultsRecord):
    """One evaluation on dev during a training."""

    step: int
    epoch: float | None = None
    accuracy: float | None = None
    loss: float | None = None
    score: float | None = None  # of the metric that the training's chosen_by names; negated if lower is better


class UpdateRecord(ResultsRecord):
    """How a training made its updates, from one step on."""

    from_step: int
    update: str
    reason: str


class TrainingRecord(ResultsRecord):
    """One system trained with one seed."""

    seed: int | None = None
    steps: dict[str, str] = {}  # the work folder's steps, by role
    device: str = ""
    versions: dict[str, str] = {}
    precision: str = ""
    training_seconds: float | None = None
    chosen: list[int] = []  # the checkpoints that make up the model
    chosen_by: str | None = None
    curve: list[CurvePoint] = []
    updates: list[UpdateRecord] = []
    length_penalty: float | None = None
    parameters: int | None = None
    trained_with: dict[str, Any] = {}  # spec keys, after the steps were scaled to the data
    trained_with_is_estimate: bool = False  # worked out from the curve of a file that did not record it


class SourceRecord(ResultsRecord):
    """A corpus that a system read."""

    name: str
    given_as: str = ""
    citation: str | None = None
    checksums: list[str] = []
    step: str = ""


class CandidateRecord(ResultsRecord):
    system: str
    settings: dict[str, Any] = {}  # by dotted key; empty for best_of
    dev: float | None = None
    is_padded: bool = False  # its output is too long for its chrF to count


class Choice(ResultsRecord):
    """A sweep or a best_of. Nothing is chosen until every candidate has its score on dev."""

    metric: str
    chosen: str | None = None
    candidates: list[CandidateRecord] = []


class HubModel(ResultsRecord):
    id: str
    commit: str | None = None
    licence: str | None = None


class DecodingRecord(ResultsRecord):
    lines: int
    seconds: float


class SyntheticRecord(ResultsRecord):
    """Training pairs that another system made from monolingual text, or from speech."""

    text: str
    translated_by: str
    lines: int | None = None
    dropped: dict[str, int] = {}


class SystemRecord(ResultsRecord):
    kind: str  # a spec's type, or transcripts, cascade, language, choice or SEPARATE
    direction: Direction  # a recognizer has the spoken language on both sides
    base: str  # the name without its language
    takes: Literal["text", "speech"] = "text"
    language: str | None = None  # its prefix: the language on the side that ranges, or both, as in es-aym
    spec: dict[str, Any] | None = None
    routes: list[tuple[str, str, str | None]] = []  # the source, target and tag of all that its model knows
    parts: list[str] = []  # the systems that it is made of
    complete: bool = True
    differences: list[str] = []  # why it cannot be set against the thesis' figure
    data: list[SourceRecord] = []
    notes: list[str] = []
    runs: list[TrainingRecord] = []
    recognizer: str | None = None  # of a cascade: a system, or GOLD
    translator: str | None = None
    parent: str | None = None  # the system that it is `like` or `from`
    started_from: str | None = None  # what the recipe's `from` says: a system, a folder or a hub model
    candidate_of: str | None = None  # the sweep that it is one combination of
    choice: Choice | None = None
    hub_models: list[HubModel] = []
    parameters: int | None = None
    decoding: DecodingRecord | None = None  # of a cascade, its translation alone
    synthetic: list[SyntheticRecord] = []


class Overlap(ResultsRecord):
    seen: int  # lines that are also training data
    lines: int


class DroppedPair(ResultsRecord):
    line: int
    source: str
    target: str


class DataRecord(ResultsRecord):
    """What one step that prepares data counted."""

    name: str
    step: str
    lines: int | None = None
    clips: int | None = None
    hours: float | None = None
    dropped: dict[str, int] = {}
    overlap: dict[str, Overlap] = {}  # only in files of earlier releases
    # Of a cleaning.
    decisions: str | None = None  # the table of all its pairs, relative to the work folder
    examples: dict[str, list[DroppedPair]] = {}  # by reason
    repaired: int = 0
    histogram: list[int] = []  # of the scores, in equal steps from 0 to 1


class PublishedRecord(ResultsRecord):
    """A score that the recipe states. It holds for the sets that fit its split, direction and lines."""

    system: str
    metric: str
    value: float
    source: str
    split: str = "test"
    direction: Direction | None = None
    lines: int | None = None
    is_rerun: bool = False


class RunRecord(ResultsRecord):
    format: int
    recipe: str
    profile: str
    task: str
    direction: Direction  # with * on a side that ranges
    directions: list[Direction] = []
    builds_on: str | None = None  # the shipped recipe that it is, or extends
    version: str | None = None  # of this package
    name: str = ""
    command: str = ""
    seeds: list[int] = []
    choose_by: str | None = None
    notes: list[str] = []
    warnings: list[str] = []
    rows: list[RowRecord] = []
    summary: list[SummaryRecord] = []
    published: list[PublishedRecord] = []
    systems: dict[str, SystemRecord] = {}
    left_out: dict[str, str] = {}  # systems whose data is absent, and why
    undecided: dict[str, str] = {}  # systems that wait for a choice on dev, and why
    data: list[DataRecord] = []
    names: dict[str, dict[str, int]] = {}  # for each language, the size of each set
    steps: list[str] = []
