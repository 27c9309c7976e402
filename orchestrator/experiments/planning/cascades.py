"""Speech translation as a cascade, which joins a route of recognition to one of translation."""

from dataclasses import dataclass
from typing import Any

from orchestrator.corpora.corpus import Pair, clips_in, pairs_in, write_pairs
from orchestrator.corpora.facts import CorpusFacts, facts_of, has_text
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.experiments.data.recipe_data import RecipeData
from orchestrator.experiments.evaluation import Scored, score_step
from orchestrator.experiments.planning.metrics import RecipeMetrics
from orchestrator.experiments.planning.scores import ScoreKey, ScoreSteps, trained_on
from orchestrator.experiments.planning.setups import SystemSetup
from orchestrator.scoring.records import GOLD
from orchestrator.scoring.resegment import check_aligner
from orchestrator.specs.routes import Route
from orchestrator.systems.decoding import ModelInput, outputs_of
from orchestrator.systems.kind import Output, Seed, with_seed
from orchestrator.text.languages import language_name

SUPPLIED = "transcripts"
Transcripts = dict[Seed, dict[str, Step]]  # by seed, then by set


def check_references(job: Job) -> dict[str, Any]:
    if not any(pair.target for pair in pairs_in("speech")):
        language = job.context["language"]
        raise OrchestratorError(
            f"The speech test set ({job.label}) has no {language_name(language)}, so translations cannot be scored. "
            f"Set data.test to speech with a '{language}' column, or run the recognizer alone with --only asr."
        )
    if not facts_of(job, "speech").aligned:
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
    origins = [(each.talk, each.speaker) for each in (clips if by_segment else sentences)]
    written = write_pairs(Pair(line, "", *origin) for line, origin in zip(lines, origins, strict=True))
    return CorpusFacts(written, facts_of(job, "speech").aligned or not by_segment)._asdict()


def speech_sets(data: RecipeData, route: Route, on_dev: bool) -> dict[str, Step]:
    if not on_dev:
        return data.tests(route, None)
    return {"dev": dev} if (dev := data.sets(route, None).dev) else {}


@dataclass(frozen=True)
class Transcriber:
    """What gives a cascade its text: a recognizer, the user's transcripts, or the true ones."""

    name: str
    data: RecipeData
    setup: SystemSetup | None = None

    @property
    def route(self) -> Route:
        return Route(self.data.recipe.direction.source, self.data.recipe.direction.source, None, "speech")

    def sets(self, on_dev: bool) -> dict[str, Step]:
        """The speech that the recipe's cascades are scored on."""
        return speech_sets(self.data, Route(*self.data.recipe.direction, None, "speech"), on_dev)

    def _supplied(self, tests: dict[str, Step]) -> dict[str, Step]:
        steps = {}
        for name, values in self.data.recipe.data[SUPPLIED].items():
            split = name or next(iter(tests))
            if split not in tests or (not name and len(tests) > 1):
                raise OrchestratorError(
                    "data.transcripts: name each file's test set, as in data.transcripts.NAME=FILE. "
                    f"{suggest(name, tests)}"
                )
            text = self.data.catalog.read(values, "text", "test", self.data.recipe.direction)
            inputs = {"text": text, "speech": tests[split]}
            steps[split] = Step(SUPPLIED, f"{SUPPLIED} {split}", "prepare", take_transcripts, {}, inputs)
        return steps

    def transcripts(self, on_dev: bool) -> Transcripts:
        sets = self.sets(on_dev)
        if self.setup is None:
            return {None: sets if self.name == GOLD else self._supplied(sets)}
        inputs = {split: ModelInput(split, corpus, self.route) for split, corpus in sets.items()}
        return {
            seed: {split: each.step for split, each in outputs_of(self.setup.label(seed), model, inputs).items()}
            for seed, model in self.setup.models.items()
        }

    def test_scores(self, metrics: RecipeMetrics) -> ScoreSteps:
        """The WER beside a cascade's BLEU. A recognizer's own test set of the same name may be another."""
        own, tests, steps = self.setup.scored_sets() if self.setup else {}, self.sets(False), {}
        for seed, texts in self.transcripts(False).items():
            style = self.setup.kind.target_style(self.setup.models[seed].spec) if self.setup else None
            for split, text in texts.items():
                if not has_text(tests[split], self.route.source):
                    continue
                name = f"cascade-{split}" if split in own and own[split].key != tests[split].key else split
                steps[ScoreKey(None, name, seed)] = score_step(
                    f"{self.name} {name}", metrics.scoring(self.route, style), [Scored(Output(text), tests[split])]
                )
        return steps


@dataclass(frozen=True)
class Cascade:
    first: Transcriber
    second: SystemSetup
    translator: str  # the name of the second, which may be a choice

    @property
    def name(self) -> str:
        return f"{self.first.name}+{self.translator}"

    @property
    def route(self) -> Route:
        return self.second.route._replace(takes="speech")

    def references(self, on_dev: bool) -> dict[str, Step]:
        return speech_sets(self.first.data, self.route, on_dev)

    def inputs(self) -> list[Step]:
        return list(self.references(on_dev=False).values())

    def checks(self, on_dev: bool) -> list[Step]:
        sets, context = self.references(on_dev), {"language": self.route.target}
        return [
            Step("check", corpus.label, "prepare", check_references, {}, {"speech": corpus}, context)
            for corpus in sets.values()
        ]

    def scores(self, metrics: RecipeMetrics, on_dev: bool) -> ScoreSteps:
        transcripts, references, steps = self.first.transcripts(on_dev), self.references(on_dev), {}
        seeds: list[Seed] = [seed for seed in self.second.seeds if seed in self.second.models or seed in transcripts]
        for seed in seeds or [None]:
            model, texts = with_seed(self.second.models, seed), with_seed(transcripts, seed)
            route = model.route_for(self.second.route)
            assert route
            inputs = {split: ModelInput(split, text, route, is_heard=True) for split, text in texts.items()}
            scoring = metrics.scoring(self.route, self.second.kind.target_style(model.spec))
            for split, output in outputs_of(self.second.label(seed, self.name), model, inputs).items():
                more = {} if on_dev else trained_on(model, route)
                more |= {} if self.first.name == GOLD else {"recognition": texts[split]}
                steps[ScoreKey(None, split, seed)] = score_step(
                    f"{self.name} {split}", scoring, [Scored(output, references[split])], **more
                )
        return steps
