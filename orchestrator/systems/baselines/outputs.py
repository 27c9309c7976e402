"""Text that was made elsewhere, scored like a system's own."""

from typing import Annotated, Literal

from pydantic import Field

from orchestrator.corpora.corpus import SOURCE, pairs_in, write_pairs
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import stored_lines
from orchestrator.specs.routes import TRANSLATION, TRANSLITERATION
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.kind import Kind, Model, Output, Seed, Setup


class OutputsSpec(SystemSpec):
    type: Literal["outputs"]
    outputs: Annotated[dict[str, str], Field(min_length=1)] = Field(
        description="For `dev` and for each test set by its name, a file with one line for each of the set's lines."
    )


def take_output(job: Job) -> dict[str, int]:
    given, wanted = (job.result_of(name)["lines"] for name in ("text", "set"))
    if given != wanted:
        raise OrchestratorError(
            f"{job.context['file']} has {given:,} lines, and the {job.context['set']} set has {wanted:,}. "
            "Give one line for each, in the same order."
        )
    both = zip(pairs_in("set"), stored_lines(f"text/{SOURCE}"), strict=True)
    return {"lines": write_pairs(pair._replace(target=line) for pair, line in both)}


class Outputs(Kind[OutputsSpec]):
    spec = OutputsSpec
    purposes = (TRANSLATION, TRANSLITERATION)
    gives = "nothing"
    started_by = "outputs"
    decoding_keys = ("outputs",)

    def models(self, spec: OutputsSpec, setup: Setup) -> dict[Seed, Model]:
        sets, steps = setup.scored_sets(), {}
        for name, file in spec.outputs.items():
            if name not in sets:
                raise setup.refusal(f"outputs: there is no set '{name}'. {suggest(name, sets)}")
            inputs = {"text": setup.read_text(f"outputs.{name}", file), "set": sets[name]}
            context = {"file": file, "set": name}
            steps[name] = Step("take-output", f"{setup.name} {name}", "prepare", take_output, {}, inputs, context)
        return {None: Model(spec, steps, setup.routes)}

    def fixed_outputs(self, model: Model) -> dict[str, Output]:
        return {name: Output(step) for name, step in model.steps.items()}
