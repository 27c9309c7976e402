"""From folders and hub ids to a running server."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from orchestrator.errors import OrchestratorError
from orchestrator.inference.safeguards.glossary import read_glossaries
from orchestrator.inference.safeguards.translator import Safeguarded
from orchestrator.inference.serving.listening import key_for, listen
from orchestrator.systems.exports.loading import translators_of
from orchestrator.text.direction import Direction
from orchestrator.toolkits.decoding.line_translator import LineTranslator


def serve(
    models: str | Path | Sequence[str | Path],
    *,
    host: str = "127.0.0.1",
    port: int = 5000,
    glossary: str | Path | None = None,
    api_key_file: str | Path | None = None,
) -> None:
    """Do what `orchestrator serve` does, until interrupted."""
    key = key_for(host, Path(api_key_file) if api_key_file else None)
    translators: dict[Direction, Callable[[], LineTranslator]] = {}
    for model in [models] if isinstance(models, str | Path) else models:
        if not (own := translators_of(model)):
            raise OrchestratorError(f"{model} is not a translation model, or its files do not name its languages.")
        translators |= {direction: way for direction, way in own.items() if direction not in translators}
    glossaries = read_glossaries(Path(glossary), translators) if glossary else {}

    def opened(direction: Direction) -> Safeguarded:
        return Safeguarded(replace(translators[direction](), by_sentence=True), glossaries.get(direction))

    listen({direction: partial(opened, direction) for direction in translators}, host, port, key)
