"""export, transliterate and translate."""

from pathlib import Path
from typing import Any

import click

from orchestrator.cli import options
from orchestrator.errors import OrchestratorError
from orchestrator.messages import log


def load_for(
    model: str,
    method: str,
    wanted: str,
    split_sentences: bool = True,
    source: str | None = None,
    target: str | None = None,
) -> Any:
    from orchestrator.inference.loading import load_model

    loaded = load_model(model, split_sentences=split_sentences, source=source, target=target)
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
    transliterator, line = load_for(model, "transliterate", "transliteration"), 1
    for batch in options.line_batches(file):
        options.print_lines(map("\t".join, transliterator.candidates(batch, n_best, lang=lang, first_line=line)))
        line += len(batch)


@click.command()
@click.option("--model", required=True, metavar="DIR_OR_HUB_ID", help="An exported, Marian or T5 model.")
@click.option("--no-split", is_flag=True, help="Give the model each line whole, not sentence by sentence.")
@options.input_file
def translate(model: str, no_split: bool, file: Path) -> None:
    """Translate English into German, line for line."""
    translator, line = load_for(model, "translate", "translation", not no_split), 1
    for batch in options.line_batches(file):
        options.print_lines(translator.translate(batch, first_line=line))
        line += len(batch)


COMMANDS = [export, transliterate, translate]
