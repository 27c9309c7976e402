"""export, transliterate and translate."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from orchestrator.cli import options
from orchestrator.errors import OrchestratorError
from orchestrator.messages import log

_n_best = click.option(
    "--n-best", type=click.IntRange(1, 100), default=1, help="Candidates for each line, split by tabs."
)
_as_json = click.option(
    "--json", "as_json", is_flag=True, help="One object a line, with each candidate's log probability."
)


def load_for(
    model: str,
    method: str,
    wanted: str,
    split_sentences: bool = True,
    source: str | None = None,
    target: str | None = None,
) -> Any:
    """A model that has this method. `wanted` names such a model in the refusal."""
    from orchestrator.systems.exports.loading import load_model

    loaded = load_model(model, split_sentences=split_sentences, source=source, target=target)
    if not hasattr(loaded, method):
        raise OrchestratorError(f"{model} is not a {wanted} model.")
    return loaded


def _print_candidates(scored_candidates: Callable[..., Any], file: Path, n_best: int, as_json: bool) -> None:
    def shown(candidates: list[Any]) -> str:
        if not as_json:
            return "\t".join(each.text for each in candidates)
        listed = [{"text": each.text, "score": round(each.score, 4)} for each in candidates]
        return json.dumps({"text": candidates[0].text, "candidates": listed}, ensure_ascii=False)

    line = 1
    for batch in options.line_batches(file):
        options.print_lines(map(shown, scored_candidates(batch, n_best, first_line=line)))
        line += len(batch)


@click.command()
@click.argument("name")
@click.argument("system")
@click.option("--out", type=options.FOLDER, required=True, help="A new or empty folder.")
@click.option("--int8", is_flag=True, help="Have a Transformer compute in 8 bits: faster, slightly different.")
@options.workdir
def export(name: str, system: str, out: Path, int8: bool, workdir: Path) -> None:
    """Write SYSTEM of the run NAME as a self-contained model folder."""
    from orchestrator.systems.exports.export import export as write_folder

    write_folder(workdir, name, system, out, int8)
    log.info(f"Exported {system} to {out}")


@click.command()
@click.option("--model", required=True, metavar="DIR", help="An exported model.")
@click.option("--lang", metavar="CODE", help="For a multilingual model: the language that names come from or go into.")
@_n_best
@_as_json
@options.input_file
def transliterate(model: str, lang: str | None, n_best: int, as_json: bool, file: Path) -> None:
    """Write names in another script, one for each line."""
    transliterator = load_for(model, "transliterate", "transliteration")
    _print_candidates(partial(transliterator.scored_candidates, lang=lang), file, n_best, as_json)


@click.command()
@click.option("--model", required=True, metavar="DIR_OR_HUB_ID", help="An exported or a pretrained model.")
@click.option("--source", metavar="CODE", help="The text's language.  [default: the model's own]")
@click.option("--target", metavar="CODE", help="The language to translate into.  [default: the model's own]")
@click.option("--no-split", is_flag=True, help="Give the model each line whole, not sentence by sentence.")
@_n_best
@_as_json
@options.input_file
def translate(
    model: str, source: str | None, target: str | None, no_split: bool, n_best: int, as_json: bool, file: Path
) -> None:
    """Translate text line for line, or a .srt or .vtt file with its times kept.

    An exported model knows its direction. A pretrained one is told with --source and --target.
    """
    is_subtitles = file.suffix.lower() in (".srt", ".vtt")
    if is_subtitles and (n_best > 1 or as_json):
        raise OrchestratorError("Subtitles have one translation, so they take neither --n-best nor --json.")
    translator = load_for(model, "translate", "translation", not no_split, source, target)
    if is_subtitles:
        from orchestrator.inference.subtitles.translation import translate_subtitles

        options.print_lines([translate_subtitles(file, translator).removesuffix("\n")])
    else:
        _print_candidates(translator.scored_candidates, file, n_best, as_json)


COMMANDS = [export, transliterate, translate]
