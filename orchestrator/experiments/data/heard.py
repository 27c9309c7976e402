"""Training pairs with a recognizer's own errors: what it hears in the training speech, with the true translations."""

from collections import Counter
from collections.abc import Iterator

from orchestrator.corpora.corpus import CorpusResult, Entry, Pair, entries_in, pairs_in, write_pairs
from orchestrator.corpora.facts import facts_of
from orchestrator.corpora.overlap import IN_A_SET, HeldSets, set_inputs
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.specs.routes import Route
from orchestrator.systems.decoding import ModelInput, outputs_of
from orchestrator.systems.kind import Model


def heard_step(recognizer: str, model: Model, route: Route, speech: Step, held: list[Step]) -> Step:
    """No clip of the `held` sets gets into its pairs, nor one whose true transcript or translation is in them."""
    transcripts = outputs_of(recognizer, model, {"train": ModelInput("train", speech, route)})["train"].step
    inputs = {"speech": speech, "transcripts": transcripts} | set_inputs(held)
    return Step("heard", f"{recognizer} {speech.label}", "prepare", pair_heard, {"names": False}, inputs)


def pair_heard(job: Job) -> CorpusResult:
    if not facts_of(job, "speech").aligned:
        raise OrchestratorError("transcribed_by needs one translation for each clip of the training speech.")
    held, dropped = HeldSets(job), Counter[str]()

    def pairs() -> Iterator[Pair]:
        for true, heard in zip(entries_in("speech"), pairs_in("transcripts"), strict=True):
            if not true.pair.target:
                dropped["no translation"] += 1
            elif not heard.source:
                dropped["empty output"] += 1
            elif held.matches(true) or held.matches(Entry(true.pair)):
                dropped[IN_A_SET] += 1
            else:
                yield true.pair._replace(source=heard.source)

    return CorpusResult(lines=write_pairs(pairs()), dropped=dropped)
