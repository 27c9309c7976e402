"""The command line: parse, call, print. Commands import what they need, so that all start at once."""

import io
import logging
import signal
import sys

import click

from orchestrator import __version__
from orchestrator.cli import experiments, manage, models, speech, text
from orchestrator.errors import OrchestratorError, explain
from orchestrator.messages import log

_COMMANDS = [
    *(experiments.run, experiments.render, experiments.report),
    *(manage.status, manage.logs, manage.stop, manage.clean, manage.doctor),
    *(models.export, models.transliterate, models.translate, models.serve, speech.speech),
    *(text.normalize, text.filter_command, text.score),
]


@click.group(commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__)
def cli() -> None:
    """Transliteration, translation and speech translation experiments over OpenNMT-py and ESPnet."""


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno == logging.WARNING else ""
        # sys.stderr is looked up each time: the live progress table stands in for it.
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log.addHandler(_ToStandardError())
    log.setLevel(logging.INFO)
    log.propagate = False
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = cli.main(prog_name="orchestrator", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except click.Abort:
        print("Interrupted.", file=sys.stderr)
        status = 130
    except (OrchestratorError, OSError) as error:
        print(f"Error: {explain(error)}", file=sys.stderr)
        status = 1
    sys.exit(status)
