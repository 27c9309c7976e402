"""speech."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from orchestrator.cli import options
from orchestrator.cli.models import load_for
from orchestrator.errors import OrchestratorError, explain
from orchestrator.inference.subtitles.rules import SubtitleRules
from orchestrator.messages import log, some

if TYPE_CHECKING:
    from orchestrator.inference.speech.recognizer import Recognizer
    from orchestrator.inference.speech.transcript import Transcript


def _files(transcript: "Transcript", forms: Sequence[str], both: bool) -> Iterator[tuple[str, str, "Transcript"]]:
    """The end of each file's name, its format and its content. Players find a language in a name like talk.de.srt."""
    for form in forms:
        if both and form in ("txt", "srt", "vtt"):  # the others hold both languages anyway
            spoken = transcript.language if transcript.language not in (None, transcript.target) else "original"
            yield f".{spoken}.{form}", form, transcript.untranslated()
            yield f".{transcript.target}.{form}", form, transcript
        else:
            yield f".{form}".replace("textgrid", "TextGrid"), form, transcript


def _load(asr: str, mt: str | None, lang: str | None, target: str | None) -> "Recognizer":
    from orchestrator.text.languages import same_language
    from orchestrator.toolkits.hub.whisper_tasks import AUTO

    recognizer: Recognizer = load_for(asr, "transcribe", "recognition", source=lang, target=None if mt else target)
    if mt:
        load = partial(load_for, mt, "translate", "translation")
        first = load(source=None if recognizer.language == AUTO else recognizer.language, target=target)
        return recognizer.followed_by(first, lambda spoken: load(source=spoken, target=first.target))
    if target and not same_language(recognizer.target or recognizer.language, target):
        raise OrchestratorError(f"{asr} does not translate into '{target}'. Add a translation model with --mt.")
    return recognizer


@click.command()
@click.argument("audio", nargs=-1, required=True, type=options.PATH)
@click.option("--asr", required=True, metavar="DIR_OR_HUB_ID", help="An exported model of speech, or Whisper.")
@click.option("--mt", metavar="DIR_OR_HUB_ID", help="An exported or a pretrained model, to translate what is said.")
@click.option("--lang", metavar="CODE|auto", help="The spoken language. Without it, Whisper detects it.")
@click.option("--target", metavar="CODE", help="The language to translate into. Without --mt, the recognizer does it.")
@click.option("--track", type=click.IntRange(min=1), metavar="N", help="The sound track, counting from 1.")
@click.option("--prompt", metavar="TEXT", help="Names and terms for Whisper to expect.")
@click.option("--tier", "tiers", multiple=True, metavar="NAME", help="A tier of an ELAN or Praat file to draft.")
@click.option(
    "--format",
    "forms",
    type=click.Choice(["txt", "srt", "vtt", "json", "eaf", "textgrid"], case_sensitive=False),
    multiple=True,
    help="With --out, it may be given several times.  [default: txt, or an annotated file's own]",
)
@click.option("--paragraphs", is_flag=True, help="Write txt as paragraphs with their times, and not as one line.")
@options.subtitle_rules
@click.option("--both", is_flag=True, help="With --mt and --out, write the spoken language too.")
@click.option("--out", type=options.FOLDER, help="Write files here, named after the inputs.")
def speech(
    audio: tuple[Path, ...], asr: str, mt: str | None, lang: str | None, target: str | None,
    forms: tuple[str, ...], paragraphs: bool, rules: SubtitleRules, both: bool, out: Path | None, **listening: Any,
) -> None:  # fmt: skip
    """Turn recordings into text, subtitles or annotations, and translate them.

    AUDIO is an audio or video file, a folder of them, or an ELAN or Praat file whose segments are to be drafted.
    """
    if both and not (mt and out):
        raise click.UsageError("--both writes a file for each language: it needs --mt and --out.")
    if len(set(forms)) > 1 and not out:
        raise click.UsageError("Several formats need --out.")
    from orchestrator.inference.speech import outputs
    from orchestrator.inference.speech.inputs import named_inputs

    inputs, layout = list(named_inputs(audio, forms, out)), outputs.Layout(paragraphs, rules)
    wanted = {file: list(dict.fromkeys(forms)) or [outputs.usual_form(file)] for file, _ in inputs}
    if not out and len(inputs) > 1 and any(each[0] in ("eaf", "textgrid") for each in wanted.values()):
        raise click.UsageError("Several ELAN or Praat files need --out.")
    recognizer = _load(asr, mt, lang and lang.lower(), target)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    failed = []
    for file, stem in inputs:
        is_printed_text = wanted[file] == ["txt"] and not out
        try:
            for form in wanted[file]:
                outputs.check_form(form, file)
            transcript = recognizer.transcript(file, **listening)
        except (OrchestratorError, OSError) as error:
            log.error(explain(error))
            failed.append(str(file))
            if is_printed_text:
                options.print_lines("")  # the other files keep their lines
            continue
        for ending, form, content in _files(transcript, wanted[file], both):
            if out:
                log.info(f"{file} -> {outputs.write(content, form, out / f'{stem}{ending}', layout)}")
            elif is_printed_text and paragraphs and len(inputs) > 1:
                options.print_lines(click.format_filename(file), "", outputs.formatted(content, form, layout), "")
            else:
                options.print_lines(outputs.formatted(content, form, layout))
    if failed:
        raise OrchestratorError(f"{len(failed)} of {len(inputs)} files could not be used: {some(failed)}")
