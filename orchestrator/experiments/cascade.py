"""Speech translation as a cascade: every recognizer, and the true transcript, into every translation model."""

from typing import Any

from orchestrator.corpora.catalog import Splits
from orchestrator.corpora.corpus import pairs_in
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.experiments import nmt, recognition
from orchestrator.experiments.evaluation import TRANSLATION_METRICS, overlap_step, score_step
from orchestrator.experiments.plan import Plan, Planning, System
from orchestrator.experiments.translation import add_translator, text_splits
from orchestrator.specs.base import Spec
from orchestrator.specs.systems import AsrSpec, LmSpec, NmtSpec, WhisperSpec

GOLD, SUPPLIED = "gold", "transcripts"
_ASR_KEYS = ["asr_train", "asr_dev", "asr_test", "lm_text"]
Heard = dict[int | None, dict[str, Step]]  # by seed (None if nothing is trained), then by test set


def check_references(job: Job) -> dict[str, Any]:
    if not any(pair.target for pair in pairs_in("speech")):
        raise OrchestratorError(
            f"The speech test set ({job.context['name']}) has no German, so translations cannot be scored. "
            "Set data.test to speech with a 'de' column, or run the recognizer alone with --only asr."
        )
    return {}


def lm_name(specs: dict[str, Spec]) -> str | None:
    names = [name for name, spec in specs.items() if isinstance(spec, LmSpec)]
    if len(names) > 1:
        raise OrchestratorError(f"The recipe has the LMs {' and '.join(names)}; the recognizers share one. Remove one.")
    return names[0] if names else None


class _Cascade:
    def __init__(self, planning: Planning) -> None:
        recipe, catalog, self.keep = planning.recipe, planning.catalog, planning.keep
        self.recipe, self.catalog, self.plan, self.specs = recipe, catalog, Plan(), recipe.systems()
        given = recipe.data
        self.speech: Splits = catalog.splits(
            "speech",
            recipe.required("asr_train"),
            given.get("asr_dev"),
            given.get("asr_test"),
            recipe.split_seed,
        )
        self.tests = {
            name or "test": catalog.read(values, "speech", "test") for name, values in given.get("test", {}).items()
        } or self.speech.tests
        inputs = {"train": self.speech.train, "dev": self.speech.dev}
        self.prepared = Step("list-speech", "speech", "prepare", recognition.prepare_speech, {}, inputs)

    def _lm_text(self) -> Step:
        train = self.recipe.required("asr_train")
        if "lm_text" in self.recipe.data:
            return self.catalog.read(self.recipe.required("lm_text"), "text", "lm")
        if self.catalog.has_part(train[0], "text", "lm"):
            return self.catalog.read(train[:1], "text", "lm")
        return self.speech.train

    def add_lm(self, name: str, spec: LmSpec) -> None:
        inputs = {"speech": self.prepared, "text": self._lm_text()}
        data = Step("list-text", "LM text", "prepare", recognition.prepare_lm_text, {}, inputs)
        system = self.plan.add(name, System(spec, data_keys=_ASR_KEYS))
        for seed in self.recipe.seeds:
            system.models[seed] = {
                "model": self.keep(recognition.train_step(self.recipe.label(name, seed), spec, seed, data))
            }
            system.targets.append(system.models[seed]["model"])

    def _score_recognition(
        self,
        name: str,
        split: str,
        seed: int | None,
        output: Step,
        corpus: Step,
        checks: list[Step],
        owner: str | None = None,
    ) -> None:
        step = score_step(f"{name} {split}", ["wer"], "spoken", {"speech": (output, corpus)}, checks)
        self.plan.evaluate(name, split, seed, step, owner)

    def add_recognizer(self, name: str, spec: AsrSpec | WhisperSpec) -> Heard:
        trained = isinstance(spec, AsrSpec)
        lm = lm_name(self.specs) if isinstance(spec, AsrSpec) and spec.decoding.lm_weight else None
        system = self.plan.add(name, System(spec, [lm] if lm else [], _ASR_KEYS))
        checks = [overlap_step("speech", self.speech)] if trained else []
        heard: Heard = {}
        seeds: list[int | None] = [*self.recipe.seeds] if trained else [None]
        for seed in seeds:
            label = self.recipe.label(name, seed)
            if isinstance(spec, AsrSpec) and seed:
                system.models[seed] = {"model": self.keep(recognition.train_step(label, spec, seed, self.prepared))}
                system.models[seed] |= {"lm": self.plan.systems[lm].models[seed]["model"]} if lm else {}

            def recognize(split: str, speech: Step, seed: int | None = seed, label: str = label) -> Step:
                if isinstance(spec, WhisperSpec):
                    return recognition.whisper_step(f"{label} {split}", spec, speech)
                return recognition.espnet_step(f"{label} {split}", spec, system.models[seed or 0], speech)

            for split, corpus in self.speech.scored().items():
                self._score_recognition(name, split, seed, recognize(split, corpus), corpus, checks)
            heard[seed] = {split: recognize(split, corpus) for split, corpus in self.tests.items()}
        return heard

    def add_supplied(self) -> Heard:
        self.plan.add(SUPPLIED, System(data_keys=["test", "transcripts"]))
        heard = {}
        for name, values in self.recipe.data["transcripts"].items():
            split = name or next(iter(self.tests))
            if split not in self.tests or (not name and len(self.tests) > 1):
                raise OrchestratorError(
                    "data.transcripts: name each file's test set, as in data.transcripts.NAME=FILE. "
                    f"{suggest(name, self.tests)}"
                )
            inputs = {"text": self.catalog.read(values, "text", "test"), "speech": self.tests[split]}
            heard[split] = Step(
                "transcripts", f"{SUPPLIED} {split}", "prepare", recognition.take_transcripts, {}, inputs
            )
            self._score_recognition(SUPPLIED, split, None, heard[split], self.tests[split], [])
        return {None: heard}

    def add_pair(self, first: str, heard: Heard, second: str, models: dict[int, nmt.Model], text: Splits) -> None:
        name = f"{first}+{second}"
        self.plan.add(name, System(parts=[first, second] if first != GOLD else [second], data_keys=["test"]))
        overlap = overlap_step("speech test against parallel text", Splits(text.train, text.dev, self.tests))
        for seed, model in models.items():
            sets = heard.get(seed) or heard[None]
            output = model.translate(self.recipe.label(name, seed), sets)
            for split, source in sets.items():
                corpus = self.tests[split]
                check = Step(
                    "check",
                    corpus.label,
                    "prepare",
                    check_references,
                    {},
                    {"speech": corpus},
                    {"name": corpus.label},
                )
                more = {} if first == GOLD else {"recognition": source}
                style = model.spec.text.target_style
                step = score_step(
                    f"{name} {split}",
                    TRANSLATION_METRICS,
                    style,
                    {split: (output, corpus)},
                    [check, overlap],
                    **more,
                )
                self.plan.evaluate(name, split, seed, step)
        if first not in (GOLD, SUPPLIED):
            self._score_on_cascade_tests(first, heard, name)

    def _score_on_cascade_tests(self, name: str, heard: Heard, pair: str) -> None:
        """The WER beside a pair's BLEU. It comes with the pair, so that `--only asr` needs no such data."""
        own = self.speech.scored()
        checks = [overlap_step("speech", self.speech)] if isinstance(self.specs[name], AsrSpec) else []
        for seed, outputs in heard.items():
            for split, output in outputs.items():
                corpus = self.tests[split]
                if split in own and own[split].key == corpus.key:
                    self._score_recognition(name, split, seed, output, corpus, checks, pair)
                else:
                    self._score_recognition(
                        name, f"cascade-{split}" if split in own else split, seed, output, corpus, [], pair
                    )


def plan(planning: Planning) -> Plan:
    recipe, catalog = planning.recipe, planning.catalog
    cascade = _Cascade(planning)
    for name, spec in cascade.specs.items():
        if isinstance(spec, LmSpec):
            cascade.add_lm(name, spec)
    sources = {
        name: cascade.add_recognizer(name, spec)
        for name, spec in cascade.specs.items()
        if isinstance(spec, AsrSpec | WhisperSpec)
    }
    if "transcripts" in recipe.data:
        sources[SUPPLIED] = cascade.add_supplied()
    sources[GOLD] = {None: cascade.tests}
    translators = {name: spec for name, spec in cascade.specs.items() if isinstance(spec, NmtSpec)}
    if translators:
        text = text_splits(recipe, catalog, "mt_")
        models = {
            name: add_translator(cascade.plan, planning, name, spec, text, "mt_") for name, spec in translators.items()
        }
        for first, heard in sources.items():
            for second in translators:
                cascade.add_pair(first, heard, second, models[second], text)
    return cascade.plan
