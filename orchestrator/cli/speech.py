"""speech."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from orchestrator.cli import options
from orchestrator.cli.models import load_for
from orchestrator.errors import OrchestratorError, explain
from orchestrator.messages import log, some

if TYPE_CHECKING:
    from orchestrator.inference.speech.recognizer import Recognizer, Transcript
    from orchestrator.inference.text_models import Translator


def _output_stems(audio: tuple[Path, ...]) -> list[str]:
    """Named after the inputs, and numbered where two inputs have one name."""
    stems: dict[str, str] = {}
    for file in audio:
        names = (f"{file.stem}{f'-{count}' if count > 1 else ''}" for count in range(1, len(audio) + 1))
        name = next(name for name in names if name.casefold() not in stems)
        stems[name.casefold()] = name
    return list(stems.values())


def _outputs(transcript: "Transcript", forms: list[str], both: bool, audio: str) -> dict[str, str]:
    """The content of each file, by the end of its name. Players find a language in a name like talk.de.srt."""
    from orchestrator.inference.subtitles.writing import formatted

    outputs = {}
    for form in forms:
        if both and form != "json":  # which holds both languages anyway
            spoken = transcript.language if transcript.language not in (None, transcript.target) else "original"
            outputs[f".{spoken}.{form}"] = formatted(transcript.untranslated(), form, audio)
            outputs[f".{transcript.target}.{form}"] = formatted(transcript, form, audio)
        else:
            outputs[f".{form}"] = formatted(transcript, form, audio)
    return outputs


def _load(asr: str, mt: str | None, lang: str | None, target: str | None) -> "tuple[Recognizer, Translator | None]":
    from orchestrator.inference.speech.recognizer import check_languages_meet
    from orchestrator.toolkits.hub.whisper import AUTO

    recognizer = load_for(asr, "transcribe", "recognition", source=lang)
    if not mt:
        return recognizer, None
    source = None if recognizer.language == AUTO else recognizer.language
    translator = load_for(mt, "translate", "translation", source=source, target=target)
    check_languages_meet(recognizer.language, translator, f"{asr} is set to recognize")
    return recognizer, translator


@click.command()
@click.argument("audio", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--asr", required=True, metavar="DIR_OR_HUB_ID", help="An exported recognizer, or Whisper.")
@click.option("--mt", metavar="DIR_OR_HUB_ID", help="An exported, Marian or T5 model, to translate what is said.")
@click.option("--lang", metavar="CODE|auto", help="The spoken language. Without it, Whisper assumes English.")
@click.option("--target", metavar="CODE", help="The language that a hub model is to translate into.")
@click.option("--track", type=click.IntRange(min=1), metavar="N", help="The sound track, counting from 1.")
@click.option("--prompt", metavar="TEXT", help="Names and terms for Whisper to expect.")
@click.option(
    "--format",
    "forms",
    type=click.Choice(["txt", "srt", "vtt", "json"]),
    multiple=True,
    default=["txt"],
    show_default=True,
    help="With --out, it may be given several times.",
)
@click.option("--both", is_flag=True, help="With --mt and --out, write the spoken language too.")
@click.option("--out", type=options.FOLDER, help="Write files here, named after the inputs.")
def speech(
    audio: tuple[Path, ...],
    asr: str,
    mt: str | None,
    lang: str | None,
    target: str | None,
    track: int | None,
    prompt: str | None,
    forms: tuple[str, ...],
    both: bool,
    out: Path | None,
) -> None:
    """Turn recordings into text or subtitles, and translate them with --mt."""
    if target and not mt:
        raise click.UsageError("--target needs a translation model: add --mt.")
    if both and not (mt and out):
        raise click.UsageError("--both writes a file for each language: it needs --mt and --out.")
    if len(set(forms)) > 1 and not out:
        raise click.UsageError("Several formats need --out.")
    from orchestrator.files import write_output
    from orchestrator.inference.speech.recognizer import transcript_of

    wanted = list(dict.fromkeys(forms))
    recognizer, translator = _load(asr, mt, lang and lang.lower(), target)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    failed = []
    for file, stem in zip(audio, _output_stems(audio), strict=True):
        try:
            transcript = transcript_of(file, recognizer, translator, track, prompt)
        except (OrchestratorError, OSError) as error:
            log.error(explain(error) if isinstance(error, OSError) else str(error))
            failed.append(str(file))
            if wanted == ["txt"] and not out:
                options.print_lines([""])  # the other files keep their lines
            continue
        for ending, text in _outputs(transcript, wanted, both, click.format_filename(file)).items():
            if out:
                write_output(out / f"{stem}{ending}", text + "\n")
                log.info(f"{file} -> {out / f'{stem}{ending}'}")
            else:
                options.print_lines([text])
    if failed:
        raise OrchestratorError(f"{len(failed)} of {len(audio)} files could not be used: {some(failed)}")


COMMANDS = [speech]
