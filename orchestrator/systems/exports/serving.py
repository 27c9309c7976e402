"""From folders and hub ids to a running server."""

import ipaddress
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.errors import OrchestratorError, explain
from orchestrator.inference.safeguards.glossary import read_glossaries
from orchestrator.inference.safeguards.translator import Safeguarded
from orchestrator.inference.serving.api import MAX_BODY_BYTES, application
from orchestrator.messages import log
from orchestrator.systems.exports.loading import translators_of
from orchestrator.text.direction import Direction
from orchestrator.text.lines import read_lines
from orchestrator.toolkits.decoding.line_translator import LineTranslator

_THREADS = 64  # each waits for the models, so this is the most requests in one batch


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def key_for(host: str, key_file: Path | None) -> str | None:
    """The key that requests must give. Only a loopback address can do without one."""
    if key_file is None:
        if not _is_loopback(host):
            raise OrchestratorError(f"Other machines can reach '{host}', so it needs a key. Give --api-key-file.")
        return None
    lines = list(filter(None, read_lines(key_file)))
    if len(lines) != 1:
        raise OrchestratorError(f"{key_file}: must hold one line, which is the key.")
    return lines[0]


def serve(
    models: str | Path | Sequence[str | Path],
    *,
    host: str = "127.0.0.1",
    port: int = 5000,
    glossary: str | Path | None = None,
    api_key_file: str | Path | None = None,
) -> None:
    """Do what `orchestrator serve` does, until interrupted."""
    import waitress

    key = key_for(host, Path(api_key_file) if api_key_file else None)
    translators: dict[Direction, Callable[[], LineTranslator]] = {}
    for model in [models] if isinstance(models, str | Path) else models:
        if not (own := translators_of(model)):
            raise OrchestratorError(f"{model} is not a translation model, or its files do not name its languages.")
        translators |= {direction: way for direction, way in own.items() if direction not in translators}
    glossaries = read_glossaries(Path(glossary), translators) if glossary else {}

    def opened(direction: Direction) -> Safeguarded:
        return Safeguarded(replace(translators[direction](), by_sentence=True), glossaries.get(direction))

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # requests are meant to queue
    app, ip = application(translators, opened, key), "127.0.0.1" if host == "localhost" else host
    try:
        server = waitress.create_server(app, host=ip, port=port, threads=_THREADS, max_request_body_size=MAX_BODY_BYTES)
    except (OSError, ValueError) as error:
        raise OrchestratorError(f"Cannot listen on {host}, port {port}: {explain(error)} Choose another.") from None
    log.info(f"Listening on http://{f'[{host}]' if ':' in host else host}:{getattr(server, 'effective_port', port)}")
    server.run()
