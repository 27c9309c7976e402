"""export, transliterate, translate and serve."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import click

from orchestrator.cli import options
from orchestrator.errors import OrchestratorError
from orchestrator.messages import log

_glossary = click.option(
    "--glossary", type=options.FILE, metavar="TABLE", help="Terms to use, with a column for each language."
)
_INPUT_AND_OUTPUT = [
    click.option("--n-best", type=click.IntRange(1, 100), default=1, help="Candidates for each line, split by tabs."),
    click.option("--json", "as_json", is_flag=True, help="One object a line, with scores and confidence."),
    click.option("--column", metavar="NAME", help="FILE is a CSV, TSV or .xlsx table: work on this column."),
    click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="With --column: where the copy goes."),
    click.option("--plain", is_flag=True, help="Take FILE as lines of text, whatever it looks like."),
    options.input_file,
]


def _input_and_output(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_INPUT_AND_OUTPUT):
        command = option(command)
    return command


def load_for(model: str, method: str, wanted: str, **settings: Any) -> Any:
    """A model that has this method. `wanted` names such a model in the refusal."""
    from orchestrator.systems.exports.loading import load_model

    loaded = load_model(model, **settings)
    if not hasattr(loaded, method):
        raise OrchestratorError(f"{model} is not a {wanted} model.")
    return loaded


def _opened(file: Path, plain: bool) -> tuple[Iterator[list[str]], bool]:
    """The raw lines as they arrive, and whether they are subtitles. Any other structured file is refused."""
    from orchestrator.inference import structured
    from orchestrator.inference.subtitles.files import are_subtitles

    if not plain:
        structured.refuse_by_name(file)
    name, batches = options.input_name(file), options.raw_batches(file)
    first = next(batches, [])
    is_subtitles = not plain and are_subtitles(first, name)
    if not (plain or is_subtitles):
        structured.refuse_by_content(name, first)
    return chain([first], batches), is_subtitles


def _print_candidates(scored: Callable[..., Any], batches: Iterable[list[str]], n_best: int, as_json: bool) -> None:
    def shown(candidates: list[Any]) -> str:
        if not as_json:
            return "\t".join(each.text for each in candidates)
        listed = [
            {"text": each.text, "score": round(each.score, 4), "confidence": round(each.confidence, 4)}
            for each in candidates
        ]
        whole = {"text": listed[0]["text"], "confidence": listed[0]["confidence"], "candidates": listed}
        return json.dumps(whole, ensure_ascii=False)

    line = 1
    for batch in batches:
        options.print_lines(*map(shown, scored(batch, n_best, first_line=line)))
        line += len(batch)


def _check_table_options(column: str | None, as_json: bool, **only_with_column: object) -> None:
    if column and as_json:
        raise OrchestratorError("--column writes a table, which has the confidence too. Leave out --json.")
    for name, value in only_with_column.items():
        if value and not column:
            raise OrchestratorError(f"--{name.replace('_', '-')} is for tables, so it needs --column.")


def _write_table(with_columns: Callable[[Path], bytes], file: Path, out: Path | None) -> None:
    from orchestrator.files import output_file

    if out is None and file.suffix.lower() in (".xlsx", ".xlsm") and sys.stdout.isatty():
        raise OrchestratorError("A workbook cannot be printed. Name its copy with --out.")
    with tempfile.TemporaryDirectory() as scratch:
        if str(file) == "-":  # a table is read more than once
            content = sys.stdin.buffer.read()
            file = Path(scratch, "standard input.xlsx" if content.startswith(b"PK\3\4") else "standard input.csv")
            file.write_bytes(content)
        content = with_columns(file)
    if out is None:
        sys.stdout.buffer.write(content)
        return
    with output_file(out) as draft:
        draft.write_bytes(content)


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
@click.option("--lang-column", metavar="NAME", help="With --column: the column that has each row's language.")
@_input_and_output
def transliterate(
    model: str, lang: str | None, lang_column: str | None,
    n_best: int, as_json: bool, column: str | None, out: Path | None, plain: bool, file: Path,
) -> None:  # fmt: skip
    """Write names in another script: one for each line, or those in a column of a table."""
    _check_table_options(column, as_json, out=out, lang_column=lang_column)
    load = partial(load_for, model, "transliterate", "transliteration")
    if column:
        settings = {"column": column, "n_best": n_best, "lang": lang, "lang_column": lang_column}
        return _write_table(partial(load().transliterate_table, **settings), file, out)
    batches, is_subtitles = _opened(file, plain)
    if is_subtitles:
        raise OrchestratorError("These are subtitles, not names. `orchestrator translate` takes subtitles.")
    _print_candidates(partial(load().scored_candidates, lang=lang), batches, n_best, as_json)


@click.command()
@click.option("--model", required=True, metavar="DIR_OR_HUB_ID", help="An exported or a pretrained model.")
@click.option("--source", metavar="CODE", help="The text's language.  [default: the model's own]")
@click.option("--target", metavar="CODE", help="The language to translate into.  [default: the model's own]")
@_glossary
@click.option("--no-split", is_flag=True, help="Give the model each line whole, not sentence by sentence.")
@click.option("--no-safeguards", is_flag=True, help="Write the model's own output, whatever that loses.")
@_input_and_output
@options.subtitle_rules
@click.option("--retime", is_flag=True, help="Let subtitles use the free time around them, to stay readable.")
def translate(
    model: str, no_split: bool, no_safeguards: bool, rules: Any, retime: bool,
    n_best: int, as_json: bool, column: str | None, out: Path | None, plain: bool, file: Path, **settings: Any,
) -> None:  # fmt: skip
    """Translate text line for line, a column of a table, or subtitles (SRT, WebVTT or ASS) with their times kept.

    An exported model knows its direction. A pretrained one is told with --source and --target.
    """
    _check_table_options(column, as_json, out=out)
    settings |= {"split_sentences": not no_split, "safeguards": not no_safeguards}
    load = partial(load_for, model, "translate", "translation", **settings)
    if column:
        return _write_table(partial(load().translate_table, column=column, n_best=n_best), file, out)
    batches, is_subtitles = _opened(file, plain)
    if not is_subtitles:
        return _print_candidates(load().scored_candidates, batches, n_best, as_json)
    if n_best > 1 or as_json:
        raise OrchestratorError("Subtitles have one translation, so they take neither --n-best nor --json.")
    from orchestrator.inference.subtitles.translation import translate_subtitles

    subtitles = file if file.is_file() else chain.from_iterable(batches)
    options.print_lines(translate_subtitles(subtitles, load(), rules, retime=retime).removesuffix("\n"))


@click.command()
@click.option("--model", "models", required=True, multiple=True, metavar="DIR_OR_HUB_ID", help="May be repeated.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but a loopback address needs a key.")
@click.option("--port", type=click.IntRange(0, 65535), default=5000, show_default=True, help="0 takes a free one.")
@_glossary
@click.option("--api-key-file", type=options.FILE, help="Holds the key that requests must give.")
def serve(models: tuple[str, ...], **settings: Any) -> None:
    """Translate over HTTP, for the clients of LibreTranslate."""
    from orchestrator.systems.exports.serving import serve as serve_models

    serve_models(models, **settings)
