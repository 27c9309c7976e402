"""export, transliterate, translate and speech."""

from pathlib import Path
from typing import Any

import click

from orchestrator.cli import options
from orchestrator.errors import OrchestratorError, explain
from orchestrator.messages import log, some


def _load(model: str, method: str, wanted: str, split_sentences: bool = True) -> Any:
    from orchestrator.inference.loading import load_model

    loaded = load_model(model, split_sentences=split_sentences)
    if not hasattr(loaded, method):
        raise OrchestratorError(f"{model} is not a {wanted} model.")
    return loaded


@click.command()
@click.argument("name")
@click.argument("system")
@click.option("--out", type=options.FOLDER, required=True, help="A new or empty folder.")
@click.option("--int8", is_flag=True, help="Have a Transformer compute in 8 bits: faster, slightly different.")
@options.workdir
def export(name: str, system: str, out: Path, int8: bool, workdir: Path) -> None:
    """Write SYSTEM of the run NAME as a self-contained model folder."""
    from orchestrator.inference.export import export as write_folder

    write_folder(workdir, name, system, out, int8)
    log.info(f"Exported {system} to {out}")


@click.command()
@click.option("--model", required=True, metavar="DIR", help="An exported model.")
@click.option("--lang", help="The names' language, for a multilingual model.")
@click.option("--n-best", type=click.IntRange(1, 100), default=1, help="Candidates for each name, split by tabs.")
@options.input_file
def transliterate(model: str, lang: str | None, n_best: int, file: Path) -> None:
    """Write names in English, one for each line."""
    transliterator, line = _load(model, "transliterate", "transliteration"), 1
    for batch in options.line_batches(file):
        options.print_lines(map("\t".join, transliterator.candidates(batch, n_best, lang=lang, first_line=line)))
        line += len(batch)


@click.command()
@click.option("--model", required=True, metavar="DIR_OR_HUB_ID", help="An exported, Marian or T5 model.")
@click.option("--no-split", is_flag=True, help="Give the model each line whole, not sentence by sentence.")
@options.input_file
def translate(model: str, no_split: bool, file: Path) -> None:
    """Translate English into German, line for line."""
    translator, line = _load(model, "translate", "translation", not no_split), 1
    for batch in options.line_batches(file):
        options.print_lines(translator.translate(batch, first_line=line))
        line += len(batch)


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

    recognizer = _load(asr, "transcribe", "recognition")
    translator = _load(mt, "translate", "translation") if mt else None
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


COMMANDS = [export, transliterate, translate, speech]
