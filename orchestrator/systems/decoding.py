"""The steps that decode with a model of any kind. Each streams its output into a corpus."""

import math
import statistics
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict

from orchestrator.corpora.corpus import (
    CANDIDATES,
    SOURCE,
    TARGET,
    Pair,
    clips_in,
    further_references,
    pairs_in,
    write_pairs,
)
from orchestrator.corpora.facts import facts_of
from orchestrator.engine.step import Step, revised
from orchestrator.engine.worker import Job
from orchestrator.files import create_text, stored_lines
from orchestrator.inference.safeguards.translator import Safeguarded
from orchestrator.messages import some
from orchestrator.scoring.metrics import score
from orchestrator.scoring.output_checks import length_ratio, padding
from orchestrator.scoring.table import METRICS
from orchestrator.specs.routes import RECOGNITION, TRANSLATION, Route
from orchestrator.systems.kind import Model, ModelPlace, Output
from orchestrator.systems.opennmt.tokenizing import KNOWN_WORDS
from orchestrator.systems.table import kind_of, stored_spec
from orchestrator.text.lines import batched
from orchestrator.text.written import as_written
from orchestrator.toolkits.decoding.line_translator import LineTranslator, Oddities, Translation

LINES_AT_ONCE = 1000
PENALTY_LINES = 250  # of each direction's dev set, for a model of several: each line is decoded for each penalty
WHOLE_BEAM = "The length penalty of an ensemble or an LSTM chooses from the whole beam."
SOUND_SEARCH = "Consensus does not depend on other lines, no special token is sampled, and hub models search longer."


class ModelInput(NamedTuple):
    split: str
    corpus: Step
    route: Route
    is_heard: bool = False  # a transcript, which may lack the capitals and punctuation that the model expects


class TranslatedSet(TypedDict):
    lines: int
    at_limit: int
    unknown_words: NotRequired[dict[str, int]]
    faults: NotRequired[dict[str, int]]  # lines, by what the decoder found wrong with them


class Translated(TypedDict):
    sets: dict[str, TranslatedSet]
    decoding_seconds: float | None
    warnings: list[str]


class Recognized(TypedDict):
    lines: int
    aligned: bool  # whether its segments are those of the references
    decoding_seconds: float


def _has_safeguards(model: Model) -> bool:
    return bool(getattr(getattr(model.spec, "decoding", None), "safeguards", True))


def decoding_step(
    kind: str, label: str, action: Any, model: Model, inputs: dict[str, Step], settings: dict[str, Any], **more: Any
) -> Step:
    """A step whose action opens the model."""
    demands, spec = kind_of(model.spec).demands(model), model.spec
    if not _has_safeguards(model):  # only scored output has them, so the switch changes no training's data
        spec = spec.model_copy(update={"decoding": spec.decoding.model_copy(update={"safeguards": True})})
    return Step(
        kind,
        label,
        "decode",
        action,
        {"spec": spec.settings(*kind_of(spec).placement_keys), **settings},
        model.steps | inputs,
        demands.context | more.pop("context", {}),
        demands.needs,
        demands.libraries + more.pop("libraries", ()),
        demands.versions,
        gpu_gb=demands.gpu_gb,
        **{"cost": 1, **more},
    )


def _place(job: Job) -> ModelPlace:
    return ModelPlace(Path(), Path("model/data"), job.threads, min(1, job.gpus), job)


class RouteTranslators:
    """A step's model, with the length penalty that was chosen for it."""

    def __init__(self, job: Job) -> None:
        spec = stored_spec(job.settings["spec"])
        self._open = kind_of(spec).open_translator(spec, _place(job))
        self._chosen = job.result_of("penalty")["chosen"] if "penalty" in job.inputs else None

    def along(self, route: Iterable[Any]) -> LineTranslator:
        translator = self._open(Route(*route))
        return translator if self._chosen is None else with_search(translator, length_penalty=self._chosen)


def with_search(translator: LineTranslator, **changes: Any) -> LineTranslator:
    return replace(translator, search=replace(translator.search, **changes))


def _translations(
    job: Job,
    translator: LineTranslator,
    folder: str,
    oddities: Oddities,
    n_best: int = 1,
    is_heard: bool = False,
    stride: int = 1,
) -> Iterator[tuple[Pair, list[Translation]]]:
    total, language = job.result_of(folder)["lines"], translator.codec.direction.source
    engine = Safeguarded(replace(translator, by_sentence=True)) if "safeguards" in job.settings else translator
    numbered = islice(enumerate(pairs_in(folder), 1), 0, None, stride)
    for batch in batched(numbered, LINES_AT_ONCE * (10 if job.gpus else 1)):
        job.report(batch[0][0] - 1, total)
        if is_heard and translator.reads_written_text:
            batch = [(number, pair._replace(source=as_written(pair.source, language))) for number, pair in batch]
        candidates = engine.translate([(number, pair.source) for number, pair in batch], oddities, n_best)
        yield from zip((pair for _, pair in batch), candidates, strict=True)


def with_penalty(label: str, model: Model, dev: dict[str, ModelInput], metric: str, tokenize: str | None) -> Model:
    """The model with a step that chooses its length penalty on dev."""
    settings = {
        "routes": {name: each.route.stored for name, each in dev.items()},
        "metric": metric,
        "tokenize": tokenize,
    }
    inputs = {f"set-{name}": each.corpus for name, each in dev.items()}
    step = decoding_step("choose-penalty", label, choose_penalty, model, inputs, settings, libraries=("sacrebleu",))
    return replace(model, steps=model.steps | {"penalty": step})


@revised(
    "A penalty is not chosen by chrF if it makes the output over a tenth longer than the references.",
    WHOLE_BEAM,
    "For a model of several directions, it is chosen by the mean of their scores.",
    SOUND_SEARCH,
    f"A model of several directions chooses it on at most {PENALTY_LINES} lines of each.",
)
def choose_penalty(job: Job) -> dict[str, Any]:
    spec, metric, opened = stored_spec(job.settings["spec"]), job.settings["metric"], RouteTranslators(job)
    routes = {f"set-{name}": Route(*route) for name, route in job.settings["routes"].items()}
    sets = {folder: opened.along(route) for folder, route in routes.items()}

    def on_set(folder: str, translator: LineTranslator) -> tuple[float, float]:
        files, language = [Path(folder, TARGET), *further_references(folder)], translator.codec.direction.target
        is_one_of_many = len(routes) > 1 or routes[folder].tag
        stride = math.ceil(job.result_of(folder)["lines"] / PENALTY_LINES) if is_one_of_many else 1
        references = [list(map(translator.codec.style_target, stored_lines(file)))[::stride] for file in files]
        hypotheses = [best.text for _, (best, *_) in _translations(job, translator, folder, Oddities(), stride=stride)]
        value = score(metric, hypotheses, *references, lang=language, tokenize=job.settings["tokenize"]).value
        return value, length_ratio(hypotheses, references[0])

    def score_and_ratio(penalty: float) -> tuple[float, ...]:
        found = [on_set(folder, with_search(each, length_penalty=penalty)) for folder, each in sets.items()]
        return tuple(map(statistics.fmean, zip(*found, strict=True)))

    tried = {penalty: score_and_ratio(penalty) for penalty in kind_of(spec).length_penalties(spec)}
    best = min(tried, key=lambda penalty: (padding(metric, tried[penalty][1]), METRICS[metric].loss(tried[penalty][0])))
    return {"chosen": best, "dev_scores": [(penalty, *each) for penalty, each in tried.items()]}


def _recognition(label: str, model: Model, speech: ModelInput) -> Output:
    """A corpus with a transcript on its source side, or with a translation on its target side."""
    source, target = speech.route.direction
    settings = {"language": source} | ({} if speech.route.purpose is RECOGNITION else {"target": target})
    inputs = {"speech": speech.corpus}
    return Output(decoding_step("recognize", f"{label} {speech.split}", recognize, model, inputs, settings, cost=2))


def outputs_of(label: str, model: Model, sets: dict[str, ModelInput]) -> dict[str, Output]:
    """Plan the decoding of these sets. Text has one step for all, since OpenNMT-py starts slowly."""
    kind = kind_of(model.spec)
    if kind.gives == "nothing":
        return {name: output for name, output in kind.fixed_outputs(model).items() if name in sets}
    if kind.takes == "speech" or not sets:
        return {name: _recognition(label, model, each) for name, each in sets.items()}
    settings = {
        "sets": {name: [each.route.stored, each.is_heard] for name, each in sets.items()},
        "n_best": max(each.route.purpose.candidates for each in sets.values()),
    }
    libraries: tuple[str, ...] = ()
    is_translation = all(each.route.purpose is TRANSLATION for each in sets.values())
    if is_translation and _has_safeguards(model) and not kind.recipient(model.spec):
        settings, libraries = settings | {"safeguards": True}, ("num2words", "sentence-splitter")
    label = " ".join([label, *dict.fromkeys(each.split for each in sets.values())])
    inputs = {f"set-{name}": each.corpus for name, each in sets.items()}
    step = decoding_step("translate", label, translate, model, inputs, settings, libraries=libraries)
    return {name: Output(step, f"output-{name}") for name in sets}


def _translate_set(
    job: Job, translator: LineTranslator, name: str, is_heard: bool, oddities: Oddities
) -> TranslatedSet:
    # More candidates than the beam holds would widen it, and change the best one.
    n_best, folder = min(job.settings["n_best"], translator.search.beam_size), Path(f"output-{name}")
    folder.mkdir()
    with ExitStack() as stack:
        listed = stack.enter_context(create_text(folder / CANDIDATES)) if job.settings["n_best"] > 1 else None

        def pairs() -> Iterator[Pair]:
            for pair, candidates in _translations(job, translator, f"set-{name}", oddities, n_best, is_heard):
                if listed:
                    listed.write("\t".join(dict.fromkeys(each.text for each in candidates)) + "\n")
                yield pair._replace(target=candidates[0].text)

        return TranslatedSet(lines=write_pairs(pairs(), folder), at_limit=len(set(oddities.cut_outputs)))


def _fault_warnings(faults: dict[int, str], lines: int) -> Iterator[str]:
    for fault in sorted(set(faults.values())):
        numbers = [str(number) for number, each in faults.items() if each == fault]
        yield f"{fault} for {len(numbers):,} of {lines:,} lines: line {some(numbers)}"


def _unknown_words(translator: LineTranslator, folder: str, known: set[str]) -> dict[str, int]:
    words = (
        word for line in stored_lines(Path(folder, SOURCE)) for word in translator.codec.style_source(line).split()
    )
    counts = Counter(word in known for word in words)
    return {"unknown": counts[False], "words": counts.total()}


@revised(
    "Sentences are not split at abbreviations, and names follow the case of the training targets.",
    WHOLE_BEAM,
    SOUND_SEARCH,
    "The parts of a sentence do not replace its translation if they are longer by repeating themselves.",
)
def translate(job: Job) -> Translated:
    opened, words_file = RouteTranslators(job), Path("model/data", KNOWN_WORDS)
    known = set(stored_lines(words_file)) if words_file.exists() else None
    sets, warnings, seconds = {}, list[str](), 0.0
    for name, (route, is_heard) in job.settings["sets"].items():
        translator, oddities, started = opened.along(route), Oddities(), time.monotonic()
        sets[name] = _translate_set(job, translator, name, is_heard, oddities)
        seconds += time.monotonic() - started
        place = f"{name}: " if len(job.settings["sets"]) > 1 else ""  # one set is named by the step's label
        warnings += [place + text for text in Oddities(oddities.long_inputs, unspelled=oddities.unspelled).warnings()]
        if oddities.faults:
            sets[name]["faults"] = Counter(oddities.faults.values())
            warnings += [place + text for text in _fault_warnings(oddities.faults, sets[name]["lines"])]
        if known is not None:
            sets[name]["unknown_words"] = _unknown_words(translator, f"set-{name}", known)
    spec = stored_spec(job.settings["spec"])
    own_seconds = None if kind_of(spec).recipient(spec) else round(seconds, 3)  # kept answers take no time
    return Translated(sets=sets, decoding_seconds=own_seconds, warnings=warnings)


@revised("Whisper decodes with timestamps, so it no longer skips quieter sentences in a clip.")
def recognize(job: Job) -> Recognized:
    spec, clips = stored_spec(job.settings["spec"]), clips_in("speech")
    route = Route(job.settings["language"], job.settings.get("target", job.settings["language"]), None, "speech")
    text_of, started = kind_of(spec).open_clip_recognizer(spec, _place(job), route), time.monotonic()

    def pairs() -> Iterator[Pair]:
        for done, clip in enumerate(clips):
            job.report(done, len(clips))
            text = " ".join(text_of(clip.path).split()) if clip.path else ""
            source, target = (text, "") if route.purpose is RECOGNITION else ("", text)
            yield Pair(source, target, clip.talk, clip.speaker)

    return Recognized(
        lines=write_pairs(pairs()),
        aligned=facts_of(job, "speech").aligned,
        decoding_seconds=round(time.monotonic() - started, 3),
    )
