"""The step that scores output."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict

from orchestrator.corpora.corpus import CANDIDATES, CLIPS, SOURCE, TALKS, TARGET, further_references
from orchestrator.corpora.facts import facts_of
from orchestrator.engine.step import Step, revised
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import stored_lines, write_lines
from orchestrator.scoring import output_checks
from orchestrator.scoring.line_statistics import write_statistics
from orchestrator.scoring.metrics import score_lines
from orchestrator.scoring.resegment import resegment_talks
from orchestrator.scoring.table import METRICS
from orchestrator.scoring.word_counts import write_frequencies
from orchestrator.text.normalize import SPELLING_IS_KEPT, normalizer, style_warning

if TYPE_CHECKING:  # the kinds would double the time that each scoring takes to start
    from orchestrator.systems.kind import Output

SOURCES_FILE, FREQUENCIES_FILE = "sources.txt", "frequencies.tsv"
_LEARNED_METRIC_GPU_GB = 6


class Scored(NamedTuple):
    output: "Output"
    corpus: Step


@dataclass(frozen=True)
class Scoring:
    """How one set is scored. `language` is that of the references, and None if they have several."""

    metrics: list[str]
    language: str | None
    style: str = "raw"
    tokenize: str | None = None
    side: str = TARGET  # the file of a corpus that holds the references, and that of an output with the hypotheses
    checks_output: bool = False
    model: str | None = None  # of a learned metric, in place of its default


class _DecodingFacts(NamedTuple):
    """What a translator says about one set. Other outputs say nothing."""

    at_limit: int = 0
    unknown_words: dict[str, int] | None = None


class ScoreRow(TypedDict):
    metric: str
    value: float
    n: int
    signature: str
    stem: str  # of its .hyp and .ref files
    references: int


class Scores(TypedDict):
    rows: list[ScoreRow]
    unknown_words: dict[str, int] | None
    output: NotRequired[dict[str, float]]
    reference_output: NotRequired[dict[str, float]]  # the same measures of the references, to compare with
    warnings: list[str]


def score_step(label: str, scoring: Scoring, sets: list[Scored], **more: Step) -> Step:
    """Several sets are pooled. Of `more`, `recognition` gave the output its segments, and `train` was trained on."""
    inputs = dict(more)
    for index, (output, corpus) in enumerate(sets):
        inputs |= {f"output{index}": output.step, f"corpus{index}": corpus}
    settings = vars(scoring) | {"subfolders": [each.output.subfolder for each in sets]}
    del settings["model"]  # its content decides the result, wherever it lies
    model = str(Path(scoring.model).absolute()) if scoring.model and Path(scoring.model).is_dir() else scoring.model
    learned = {name: model or default for name in scoring.metrics if (default := METRICS[name].model)}
    libraries = list(dict.fromkeys(each for metric in scoring.metrics for each in METRICS[metric].libraries))
    libraries += {"raw": [], "thesis": ["nltk"], "spoken": ["nltk", "num2words"]}[scoring.style]
    if scoring.side == SOURCE or "recognition" in more:
        libraries.append("mweralign")
    return Step(
        "score",
        label,
        "score",
        evaluate,
        settings,
        inputs,
        {"model": model} if learned else {},
        needs=tuple(f"metric:{name}:{each}" for name, each in learned.items()),
        libraries=tuple(libraries),
        versions={key: value for name, each in learned.items() for key, value in METRICS[name].versions(each).items()},
        gpu_gb=_LEARNED_METRIC_GPU_GB if learned else 0,
    )


def prepare_metric(need: str) -> None:
    """Fetch what a scoring step names as `metric:NEED`."""
    name, _, model = need.partition(":")
    METRICS[name].prepare(model)


def _row(
    name: str,
    scoring: Scoring,
    hypotheses: list[str],
    references: list[list[str]],
    sources: list[str],
    marks: list[str],
) -> ScoreRow:
    """Scores, and writes each line's statistics and the text exactly as it was scored."""
    metric = METRICS[name]
    # A recipe's tokenizer is BLEU's, and `none` also says that the text is tokenized already.
    is_tokenized = scoring.tokenize == "none" and metric.tokenizers == ("none",)
    tokenize = scoring.tokenize if name == "bleu" or is_tokenized else None
    model = scoring.model if metric.model else None
    result, texts, statistics = score_lines(
        name, hypotheses, references, sources, scoring.language, tokenize=tokenize, model=model
    )
    stem = name if metric.lowercase or metric.tokenize else "candidates" if metric.reads_candidates else "text"
    write_statistics(Path(statistics_file(name)), statistics)
    write_lines(f"{stem}.hyp", texts.hypotheses)
    for number, lines in enumerate(texts.references):
        write_lines(reference_file(stem, number), lines)
    signature = "|".join([result.signature, *marks])
    return ScoreRow(
        metric=name, value=result.value, n=result.n, signature=signature, stem=stem, references=len(references)
    )


def statistics_file(metric: str) -> str:
    return f"{metric}.stats"


def reference_file(stem: str, number: int) -> str:
    return f"{stem}.{number}.ref" if number else f"{stem}.ref"


def _measures(lines: list[str], sources: list[str], language: str) -> dict[str, float]:
    return {
        "looping": sum(output_checks.loops(line, language) for line in lines) / len(lines),
        "copied": sum(map(output_checks.copies, sources, lines)) / len(sources) if len(sources) == len(lines) else 0.0,
    }


def _decoding_facts(job: Job) -> _DecodingFacts:
    result, name = job.result_of("output0"), job.settings["subfolders"][0].removeprefix("output-")
    facts = result["sets"][name] if "sets" in result else {}
    return _DecodingFacts(**{key: facts[key] for key in _DecodingFacts._fields if key in facts})


def _reference_files(job: Job, side: str) -> list[list[Path]]:
    """For each reference, its file in each of the pooled sets."""
    corpora = [Path(f"corpus{index}") for index in range(len(job.settings["subfolders"]))]
    further = further_references(corpora[0]) if side == TARGET and len(corpora) == 1 else []
    return [[corpus / side for corpus in corpora], *([file] for file in further)]


@revised(
    "Scores follow the language, and the spoken style keeps the value of amounts, ranges, fractions and units.",
    "It keeps each line's statistics, from which the report takes its intervals and tests.",
    SPELLING_IS_KEPT,
    "A clip without a translation does not count against a system.",
)
def evaluate(job: Job) -> Scores:
    scoring = Scoring(**{key: value for key, value in job.settings.items() if key != "subfolders"}, **job.context)
    outputs = [Path(f"output{index}", subfolder) for index, subfolder in enumerate(job.settings["subfolders"])]
    styled = normalizer(scoring.language or "", scoring.style)

    def lines_of(files: list[Path]) -> list[str]:
        return [line for file in files for line in stored_lines(file)]

    hypotheses = list(map(styled, lines_of([folder / scoring.side for folder in outputs])))
    references = [list(map(styled, lines_of(files))) for files in _reference_files(job, scoring.side)]
    if not any(references[0]):
        raise OrchestratorError("The references are all empty, so there is nothing to score against.")
    sources = lines_of([file.with_name(SOURCE) for file in _reference_files(job, scoring.side)[0]])
    write_lines(SOURCES_FILE, sources)
    decoded = _decoding_facts(job)
    result = Scores(rows=[], unknown_words=decoded.unknown_words if len(outputs) == 1 else None, warnings=[])
    # Output has the segments of the recognition that it came from.
    is_aligned = facts_of(job, "recognition" if "recognition" in job.inputs else "output0").aligned
    if is_aligned and scoring.side == TARGET and Path("corpus0", CLIPS).exists() and not all(references[0]):
        # Emptied rather than dropped, so that the lines still match the clips.
        hypotheses = [line if reference else "" for line, reference in zip(hypotheses, references[0], strict=True)]
        result["warnings"].append(f"{references[0].count(''):,} clips have no translation, and are not scored.")
    if scoring.checks_output and scoring.language:
        result["output"] = _measures(hypotheses, sources, scoring.language) | {
            "length_ratio": output_checks.length_ratio(hypotheses, references[0])
            if len(hypotheses) == len(sources)
            else len("".join(hypotheses)) / len("".join(references[0])),
            "at_limit": decoded.at_limit / len(hypotheses),
        }
        result["reference_output"] = _measures(references[0], sources, scoring.language)
    marks = [f"style:{scoring.style}"] if scoring.style != "raw" else []
    if not is_aligned:
        talks, reference_talks = lines_of([outputs[0] / TALKS]), lines_of([Path("corpus0", TALKS)])
        hypotheses = resegment_talks(hypotheses, talks, references[0], reference_talks)
        marks.append("resegmented:mwer")
    for metric in scoring.metrics:
        given = hypotheses
        if METRICS[metric].reads_candidates and all((folder / CANDIDATES).exists() for folder in outputs):
            listed = lines_of([folder / CANDIDATES for folder in outputs])
            given = ["\t".join(map(styled, line.split("\t"))) for line in listed]
        result["rows"].append(_row(metric, scoring, given, references, sources, marks))
    if "train" in job.inputs:
        write_frequencies(
            Path(FREQUENCIES_FILE), map(styled, stored_lines(Path("train", TARGET))), [*hypotheses, *references[0]]
        )
    if scoring.language and (warning := style_warning(scoring.language, scoring.style, references[0])):
        result["warnings"].append(warning)
    return result
