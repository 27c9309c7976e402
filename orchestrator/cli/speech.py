"""speech."""

from pathlib import Path

import click

from orchestrator.cli import options
from orchestrator.cli.models import load_for
from orchestrator.errors import OrchestratorError, explain
from orchestrator.messages import log, some


def _output_paths(audio: tuple[Path, ...], out: Path, form: str) -> list[Path]:
    """Named after the inputs, and numbered where two inputs have one name."""
    paths: dict[str, Path] = {}
    for file in audio:
        names = (f"{file.stem}{f'-{count}' if count > 1 else ''}.{form}" for count in range(1, len(audio) + 1))
        name = next(name for name in names if name.casefold() not in paths)
        paths[name.casefold()] = out / name
    return list(paths.values())


@click.command()
@click.argument("audio", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--asr", required=True, metavar="DIR_OR_HUB_ID", help="An exported recognizer, or Whisper.")
@click.option("--mt", metavar="DIR_OR_HUB_ID", help="An exported, Marian or T5 model. Without it: English.")
@click.option("--format", "form", type=click.Choice(["txt", "srt", "vtt", "json"]), default="txt", show_default=True)
@click.option("--out", type=options.FOLDER, help="Write one file for each input here.")
def speech(audio: tuple[Path, ...], asr: str, mt: str | None, form: str, out: Path | None) -> None:
    """Turn English recordings into text or subtitles, in German with --mt."""
    from orchestrator.files import write_atomically
    from orchestrator.inference.subtitles import formatted

    recognizer = load_for(asr, "transcribe", "recognition")
    translator = load_for(mt, "translate", "translation") if mt else None
    if out:
        out.mkdir(parents=True, exist_ok=True)
    failed = []
    for file, target in zip(audio, _output_paths(audio, out or Path(), form), strict=True):
        try:
            text = formatted(recognizer.transcribe(file, translator), form, click.format_filename(file))
        except (OrchestratorError, OSError) as error:
            log.error(explain(error) if isinstance(error, OSError) else str(error))
            failed.append(str(file))
            if form == "txt" and not out:
                options.print_lines([""])  # the other files keep their lines
            continue
        if out:
            write_atomically(target, text + "\n")
            log.info(f"{file} -> {target}")
        else:
            options.print_lines([text])
    if failed:
        raise OrchestratorError(f"{len(failed)} of {len(audio)} files could not be used: {some(failed)}")


COMMANDS = [speech]
