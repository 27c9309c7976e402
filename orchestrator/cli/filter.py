"""filter."""

from pathlib import Path

import click

from orchestrator.cli import options

CORPUS = click.Path(path_type=Path)


@click.command("filter")
@click.argument("corpus", type=CORPUS)
@click.option("--source", metavar="CODE", required=True, help="The first language, such as en.")
@click.option("--target", metavar="CODE", required=True, help="The second language, such as de or gn.")
@click.option("--out", metavar="DIR", type=options.FOLDER, required=True, help="The folder to write to.")
@click.option(
    "--exclude",
    metavar="CORPUS",
    type=CORPUS,
    multiple=True,
    help="Also drop pairs that share a line with this corpus or text, such as a test set. May be repeated.",
)
def filter_command(corpus: Path, source: str, target: str, out: Path, exclude: tuple[Path, ...]) -> None:
    """Clean a parallel corpus, and show what was dropped and why.

    CORPUS is a table, or the prefix of two files. This writes kept.SOURCE, kept.TARGET, and decisions.tsv, which has
    each pair's score and the reason why it was dropped.
    """
    from orchestrator.corpora.decisions import DECISIONS
    from orchestrator.filtering.corpus import filter_corpus

    filtered = filter_corpus(corpus, source=source, target=target, out=out, exclude=exclude)
    options.print_lines([str(filtered), "", f"The kept pairs are {out / 'kept'}.*. {out / DECISIONS} lists all."])


COMMANDS = [filter_command]
