"""Speech translation as a cascade: every recognizer, and the true transcript, into every translator."""

from dataclasses import dataclass
from typing import Any

from orchestrator.corpora.corpus import Pair, clips_in, pairs_in, write_pairs
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.experiments.building import Built
from orchestrator.experiments.evaluation import Scored, score_step
from orchestrator.experiments.plan import System
from orchestrator.experiments.scores import overlap_steps, trained_on
from orchestrator.experiments.study import Study
from orchestrator.scoring.records import GOLD
from orchestrator.scoring.resegment import check_aligner
from orchestrator.systems.decoding import TextInput, recognition_output, translation_outputs
from orchestrator.systems.kind import Output, Seed, with_seed
from orchestrator.text.direction import Direction
from orchestrator.text.languages import language_name

SUPPLIED = "transcripts"


@dataclass(frozen=True)
class _Transcriber:
    """What gives a cascade its text: a recognizer, the user's transcripts, or the true ones."""

    name: str
    transcripts: dict[Seed, dict[str, Step]]  # by seed, then by test set
    built: Built | None = None


def check_references(job: Job) -> dict[str, Any]:
    if not any(pair.target for pair in pairs_in("speech")):
        language = job.context["language"]
        raise OrchestratorError(
            f"The speech test set ({job.label}) has no {language_name(language)}, so translations cannot be scored. "
            f"Set data.test to speech with a '{language}' column, or run the recognizer alone with --only asr."
        )
    if not job.result_of("speech").get("aligned", True):
        check_aligner()
    return {}


def take_transcripts(job: Job) -> dict[str, Any]:
    """One line for each audio segment, or for each reference sentence."""
    lines = [pair.source for pair in pairs_in("text")]
    clips, sentences = clips_in("speech"), list(pairs_in("speech"))
    if len(lines) not in (len(clips), len(sentences)):
        raise OrchestratorError(
            f"data.transcripts has {len(lines):,} lines, but the test set has {len(clips):,} audio segments. "
            "Give one line for each segment, in the same order."
        )
    by_segment = len(lines) == len(clips)
    talks = [each.talk for each in (clips if by_segment else sentences)]
    aligned = job.result_of("speech").get("aligned", True) or not by_segment
    return {
        "lines": write_pairs(Pair(line, talk=talk) for line, talk in zip(lines, talks, strict=True)),
        "aligned": aligned,
    }


class _Cascade:
    def __init__(self, study: Study) -> None:
        self._study, self._plan, self._direction = study, study.plan, study.recipe.direction
        self._tests = study.data.speech_tests(self._direction)

    def _score_recognition(
        self, name: str, split: str, seed: Seed, text: Step, corpus: Step, owner: str | None
    ) -> None:
        scoring = self._study.metrics.scoring("speech", self._direction)
        self._plan.evaluate(
            name, split, seed, score_step(f"{name} {split}", scoring, [Scored(Output(text), corpus)]), owner
        )

    def _supplied(self) -> _Transcriber:
        spoken = self._direction.source
        self._plan.add(
            SUPPLIED, System(SUPPLIED, Direction(spoken, spoken), SUPPLIED, "speech", data_keys=["test", SUPPLIED])
        )
        steps = {}
        for name, values in self._study.recipe.data[SUPPLIED].items():
            split = name or next(iter(self._tests))
            if split not in self._tests or (not name and len(self._tests) > 1):
                raise OrchestratorError(
                    "data.transcripts: name each file's test set, as in data.transcripts.NAME=FILE. "
                    f"{suggest(name, self._tests)}"
                )
            text = self._study.planning.catalog.read(values, "text", "test", None, self._direction)
            inputs = {"text": text, "speech": self._tests[split]}
            steps[split] = Step(SUPPLIED, f"{SUPPLIED} {split}", "prepare", take_transcripts, {}, inputs)
            self._score_recognition(SUPPLIED, split, None, steps[split], self._tests[split], None)
        return _Transcriber(SUPPLIED, {None: steps})

    def _recognizer(self, name: str, built: Built) -> _Transcriber:
        if built.direction.source != self._direction.source:
            raise built.refusal(
                f"it recognizes '{built.direction.source}', "
                f"which does not meet the recipe's source '{self._direction.source}'."
            )
        transcripts = {
            seed: {
                split: recognition_output(f"{built.label(seed)} {split}", model, corpus, self._direction.source).step
                for split, corpus in self._tests.items()
            }
            for seed, model in built.models.items()
        }
        return _Transcriber(name, transcripts, built)

    def _score_on_cascade_tests(self, first: _Transcriber, pair: str) -> None:
        """The WER beside a pair's BLEU. It comes with the pair, so that `--only asr` needs no such data."""
        own = first.built.scored_sets() if first.built else {}
        for seed, texts in first.transcripts.items():
            for split, text in texts.items():
                is_other = split in own and own[split].key != self._tests[split].key
                self._score_recognition(
                    first.name, f"cascade-{split}" if is_other else split, seed, text, self._tests[split], pair
                )

    def _add_pair(self, first: _Transcriber, second: str, built: Built) -> None:
        name, study, direction = f"{first.name}+{second}", self._study, built.direction
        parts = [second] if first.name == GOLD else [first.name, second]
        system = System(
            "cascade",
            direction,
            name,
            "speech",
            parts=parts,
            recognizer=first.name,
            translator=second,
            data_keys=["test"],
        )
        self._plan.add(name, system)
        references = study.data.speech_tests(direction)
        if waits_for := frozenset().union(*(study.waits_for.get(part, ()) for part in parts)):
            study.put_off(name, waits_for, list(references.values()))
            return
        for corpus in references.values():
            context = {"language": direction.target}
            system.targets.append(
                Step("check", corpus.label, "prepare", check_references, {}, {"speech": corpus}, context)
            )
        system.targets += overlap_steps(built, references)
        seeds: list[Seed] = [seed for seed in study.recipe.seeds if seed in built.models or seed in first.transcripts]
        for seed in seeds or [None]:
            model, texts = with_seed(built.models, seed), first.transcripts.get(seed) or first.transcripts[None]
            route = model.route_for(direction)
            assert route
            inputs = {split: TextInput(text, route, is_heard=True) for split, text in texts.items()}
            label = built.label(seed).replace(built.name, name)
            scoring = study.metrics.scoring("text", direction, built.definition.kind.target_style(model.spec))
            for split, output in translation_outputs(label, model, inputs).items():
                more = trained_on(model) | ({} if first.name == GOLD else {"recognition": texts[split]})
                self._plan.evaluate(
                    name,
                    split,
                    seed,
                    score_step(f"{name} {split}", scoring, [Scored(output, references[split])], **more),
                )
        if first.built:
            self._score_on_cascade_tests(first, name)

    def add_pairs(self) -> None:
        usable = {name: built for name, built in self._study.planned.items() if built.definition.kind.gives == "text"}
        firsts = [
            self._recognizer(name, built) for name, built in usable.items() if built.definition.kind.takes == "speech"
        ]
        if SUPPLIED in self._study.recipe.data:
            firsts.append(self._supplied())
        translators = {name: built for name, built in usable.items() if built.definition.kind.takes == "text"}
        for built in translators.values():
            if self._direction.source not in built.direction:  # a backward one may serve for back-translation
                raise built.refusal(
                    f"it translates {built.direction}, which does not meet speech in '{self._direction.source}'."
                )
        for first in [*firsts, _Transcriber(GOLD, {None: self._tests})] if self._tests else ():
            for name, built in translators.items():
                if built.direction.source == self._direction.source:
                    self._add_pair(first, name, built)


def add_cascades(study: Study) -> None:
    _Cascade(study).add_pairs()
