"""Where the server listens, and who may use it."""

import ipaddress
import logging
from pathlib import Path

from orchestrator.errors import OrchestratorError, explain
from orchestrator.inference.serving.api import MAX_BODY_BYTES, Offers, application
from orchestrator.messages import log
from orchestrator.text.lines import read_lines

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


def listen(offers: Offers, host: str, port: int, key: str | None) -> None:
    """Answer requests until interrupted."""
    import waitress

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # requests are meant to queue
    address = "127.0.0.1" if host == "localhost" else host
    try:
        server = waitress.create_server(
            application(offers, key), host=address, port=port, threads=_THREADS, max_request_body_size=MAX_BODY_BYTES
        )
    except (OSError, ValueError) as error:
        cause = explain(error) if isinstance(error, OSError) else str(error)
        raise OrchestratorError(f"Cannot listen on {host}, port {port}: {cause} Choose another.") from None
    log.info(f"Listening on http://{f'[{host}]' if ':' in host else host}:{getattr(server, 'effective_port', port)}")
    server.run()
