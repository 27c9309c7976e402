"""Every kind of system, by the `type` of its spec."""

from typing import Any

from orchestrator.errors import OrchestratorError
from orchestrator.specs.base import validate
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems import chat
from orchestrator.systems.baselines import outputs, romanizer
from orchestrator.systems.espnet import language_model, recognizer
from orchestrator.systems.hub import pretrained, whisper
from orchestrator.systems.kind import Kind
from orchestrator.systems.opennmt import ensemble, nmt

KINDS: dict[str, Kind[Any]] = {
    "lstm": nmt.Lstm(),
    "transformer": nmt.Transformer(),
    "ensemble": ensemble.Ensemble(),
    "pretrained": pretrained.Pretrained(),
    "romanizer": romanizer.Romanizer(),
    "chat": chat.Chat(),
    "outputs": outputs.Outputs(),
    "rnn-recognizer": recognizer.RnnRecognizer(),
    "conformer-recognizer": recognizer.ConformerRecognizer(),
    "whisper": whisper.WhisperKind(),
    "character-lm": language_model.CharacterLm(),
}
STARTED_BY = {kind.started_by: name for name, kind in KINDS.items() if kind.started_by}


def kind_of(spec: SystemSpec) -> Kind[Any]:
    return KINDS[spec.type]


def stored_spec(values: dict[str, Any], where: str = "a step") -> SystemSpec:
    """The spec whose values a step, results.json or an exported model stored."""
    if values.get("type") not in list(KINDS):
        raise OrchestratorError(f"{where}: the type '{values.get('type')}' is not known.")
    return validate(KINDS[values["type"]].spec, values, where)
