"""From a recording to timed sentences, and their translations."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from orchestrator.corpora.speech.annotations import is_annotated
from orchestrator.corpora.speech.audio import Recording, write_clip
from orchestrator.errors import OrchestratorError
from orchestrator.inference.speech import outputs
from orchestrator.inference.speech.finding import Stretch, find_stretches, has_voice, stretches_at
from orchestrator.inference.speech.segments import Segments, read_segments
from orchestrator.inference.speech.spoken_language import Follower, clock, first_language, named
from orchestrator.inference.speech.timed_sentences import Sentence, in_order, sentences_of
from orchestrator.inference.speech.transcript import Cue, Transcript
from orchestrator.inference.speech.translating import Translators
from orchestrator.inference.speech.whisper_passes import Clip, Passes, batches_of, clip_samples, whisper_stretches
from orchestrator.inference.subtitles.rules import USUAL_RULES, SubtitleRules
from orchestrator.inference.text_models import Translator
from orchestrator.messages import duration, log
from orchestrator.text.languages import same_language
from orchestrator.text.lines import clean
from orchestrator.toolkits.hub.whisper import Hypothesis, Whisper, Word
from orchestrator.toolkits.hub.whisper_tasks import AUTO, is_translation
from orchestrator.toolkits.launch import Launched

_LONG_RECORDING, _SECONDS_BETWEEN_REPORTS = 150, 15
_UNLIKELY_LANGUAGE = 0.2
_SHORTEST_SEGMENT = 0.1


class _Progress:
    """Tells now and then how far the recognition of a long recording has come."""

    def __init__(self, recording: Recording) -> None:
        self._recording, self._started, self._told, self._done = recording, time.monotonic(), -float("inf"), 0.0

    def reached(self, second: float) -> None:
        self._done, now, total = max(self._done, second), time.monotonic(), self._recording.declared_seconds
        if max(total, self._done) < _LONG_RECORDING or now - self._told < _SECONDS_BETWEEN_REPORTS:
            return
        self._told, state = now, f"{duration(self._done)} recognized"
        if self._done < total:
            left = (now - self._started) * (total / self._done - 1)
            state = f"{self._done / total:.0%} of {duration(total)} recognized, {duration(left)} left"
        log.info(f"{self._recording.path}: {state}")

    def along(self, stretches: Iterable[Stretch]) -> Iterator[Stretch]:
        for stretch in stretches:
            yield stretch
            self.reached(max(stretch.end, _SHORTEST_SEGMENT))


def _sentence(stretch: Stretch, text: str, language: str) -> Sentence:
    return Sentence(stretch.start, stretch.end, [Word(stretch.start, stretch.end, f" {text}")], language)


def _segment_stretches(recording: Recording, segments: Segments, offset: float) -> Iterator[Stretch]:
    """A segment that nobody has put words to may be a pause, for which a recognizer would invent some."""
    spans = [(max(0.0, each.start + offset), each.end + offset) for _, each in segments.found]
    for (_, each), stretch in zip(segments.found, stretches_at(recording, spans), strict=True):
        is_speech = stretch.seconds >= _SHORTEST_SEGMENT and bool(each.text or has_voice(stretch.samples))
        yield replace(stretch, is_speech=is_speech)
    if late := sum(start >= recording.seconds for start, _ in spans):
        log.warning(f"{segments.file.path}: {late} segment(s) lie after the end of {recording.path}, and get no draft.")


class Recognizer:
    """Speech into text. `language` is the code of the spoken language, or "auto" if it is detected.

    `target` is None, or the language that the recognizer translates into by itself.
    """

    language: str
    target: str | None = None
    _punctuates = True
    _translators: Translators | None = None  # of a cascade

    def followed_by(
        self, translator: Translator | None, load: Callable[[str], Translator] | None = None
    ) -> "Recognizer":
        """A cascade of the two, if there is a translator. `load` gives its model for another source."""
        if translator is None:
            return self
        if self.target:
            raise OrchestratorError(
                f"The recognizer translates into {named(self.target)} by itself, so it takes no translation model."
            )
        cascade = copy(self)
        cascade._translators, cascade.target = Translators(translator, load), translator.target
        if self.language != AUTO:
            cascade._translators.reading(self.language, "The recognizer is set to")
        return cascade

    def _detected(self, recording: Recording) -> str | None:
        """The language at the start, for a recognizer that is not told it. None for silence."""
        raise NotImplementedError

    def _texts(
        self, recording: Recording, stretches: Iterable[Stretch], language: str, prompt: str | None
    ) -> Iterator[Sentence]:
        """One sentence for each stretch, even where it has no words."""
        raise NotImplementedError

    def _sentences(self, recording: Recording, language: str, prompt: str | None) -> list[Sentence]:
        """Unless a recognizer knows better, pauses end its sentences."""
        found = find_stretches(recording, longest=15, shortest_pause=0.5, margin=0.25)
        speech = _Progress(recording).along(stretch for stretch in found if stretch.is_speech)
        return [sentence for sentence in self._texts(recording, speech, language, prompt) if sentence.text]

    def transcript(
        self, path: Path, track: int | None = None, prompt: str | None = None, tiers: Sequence[str] = ()
    ) -> Transcript:
        """What `transcribe` finds, with all that the output formats need."""
        segments = read_segments(path, [tiers] if isinstance(tiers, str) else tiers) if is_annotated(path) else None
        audio, offset = segments.file.media() if segments else (path, 0.0)
        known = None if self.language == AUTO else self.language
        recording = Recording(audio, track, known)
        if next(recording.blocks(), None) is None:
            raise OrchestratorError(f"{audio}: holds no sound.")
        if recording.track_choice and track is None:
            log.warning(f"{recording.track_choice} Choose another with --track.")
        language, prompt, sentences = known or self._detected(recording), clean(prompt or "") or None, []
        if language and segments:
            stretches = _Progress(recording).along(_segment_stretches(recording, segments, offset))
            sentences = list(self._texts(recording, stretches, language, prompt))
        elif language:
            if self._translators and recording.declared_seconds > _LONG_RECORDING:  # rather than after an hour's work
                self._translators.reading(language, f"{audio} is in")
            sentences = in_order(self._sentences(recording, language, prompt), recording.seconds)
        if recording.damaged:
            log.warning(recording.damage_warning())
        if recording.truncated:
            log.warning(f"{audio} is truncated; its first {recording.seconds:.1f} s were used.")
        letters = Counter[str]()
        for sentence in sentences:
            letters[sentence.language] += len(sentence.text)
        language = letters.most_common(1)[0][0] if letters else known
        transcript = Transcript(audio, sentences, recording.seconds, language, segments=segments)
        if self._translators:
            return self._translators.translated(transcript, self._punctuates)
        if self.target:
            texts = [sentence.text for sentence in sentences]
            return replace(transcript, target=self.target, translations=texts, is_direct=True)
        return transcript

    def transcribe(
        self,
        audio: str | Path,
        translator: Translator | None = None,
        *,
        track: int | None = None,
        prompt: str | None = None,
        tiers: Sequence[str] = (),
    ) -> list[Cue]:
        """The sentences in an audio or video file, or the segments of an ELAN or Praat file's `tiers`.

        They are translated too if a translator is given. `track` picks a sound track, counting from 1. `prompt` tells
        Whisper of names and terms to expect.
        """
        return self.followed_by(translator).transcript(Path(audio), track, prompt, tiers).cues()

    def write(
        self,
        audio: str | Path,
        path: str | Path,
        translator: Translator | None = None,
        *,
        track: int | None = None,
        prompt: str | None = None,
        tiers: Sequence[str] = (),
        paragraphs: bool = False,
        rules: SubtitleRules = USUAL_RULES,
    ) -> Path:
        """Write what `transcribe` finds, in the format that the ending of `path` names. Returns the file's path."""
        form = Path(path).suffix[1:].lower()
        outputs.check_form(form, Path(audio))
        transcript = self.followed_by(translator).transcript(Path(audio), track, prompt, tiers)
        return outputs.write(transcript, form, Path(path), outputs.Layout(paragraphs, rules))


class WhisperRecognizer(Recognizer):
    """Without a language, it writes each passage in the one that it hears."""

    def __init__(self, whisper: Whisper) -> None:
        self._whisper, self.language, self.target = whisper, whisper.language, whisper.target

    def _detected(self, recording: Recording) -> str | None:
        return first_language(self._whisper, recording)

    def _texts(
        self, recording: Recording, stretches: Iterable[Stretch], language: str, prompt: str | None
    ) -> Iterator[Sentence]:
        follower = Follower(self._whisper, language)
        for stretch in stretches:
            language = follower.language_of([stretch]) if self.language == AUTO else language
            text = self._whisper.text(clip_samples([stretch]), language, prompt) if stretch.is_speech else ""
            yield _sentence(stretch, text, language)
        follower.report(recording)

    def _hears_another_language(self, clip: Clip, hypothesis: Hypothesis, audio: Path) -> bool:
        found = hypothesis.languages
        likeliest = max(found, key=found.__getitem__)
        expected = sum(share for code, share in found.items() if same_language(code, self.language))
        if is_another := expected < _UNLIKELY_LANGUAGE and not same_language(likeliest, self.language):
            log.warning(
                f"{audio}, at {clock(clip[0].onset)}, sounds like {named(likeliest)}, but is recognized as "
                f"{named(self.language)}, so the text may be invented. Use --lang {likeliest} or --lang auto."
            )
        return is_another

    def _sentences(self, recording: Recording, language: str, prompt: str | None) -> list[Sentence]:
        follower, progress, sentences = Follower(self._whisper, language), _Progress(recording), []
        stretches = whisper_stretches(recording)
        labelled = follower.labelled(stretches) if self.language == AUTO else ((language, each) for each in stretches)
        must_check = self.language != AUTO and self._whisper.tells_languages_apart
        for spoken, run in groupby(labelled, lambda both: both[0]):
            passes = Passes(self._whisper, spoken, prompt)
            for batch in batches_of(stretch for _, stretch in run):
                checks = must_check and batch[0][0].is_speech
                heard = zip(batch, passes.add(batch, with_languages=checks), strict=True)
                if checks and any(self._hears_another_language(*each, recording.path) for each in heard):
                    must_check = False
                progress.reached(batch[-1][-1].end)
            found = sentences_of(passes.mended_words(), self._whisper.target or spoken)
            sentences += [replace(sentence, language=spoken) for sentence in found]
        follower.report(recording)
        return sentences


class EspnetRecognizer(Recognizer):
    """The server answers a clip's path with its text: a transcript, or for a model with a target a translation."""

    _punctuates = False

    def __init__(self, server: Launched, language: str, target: str | None = None) -> None:
        self._server, self.language = server, language
        self.target = target if is_translation(language, target) else None

    def _texts(
        self, recording: Recording, stretches: Iterable[Stretch], language: str, prompt: str | None
    ) -> Iterator[Sentence]:
        if prompt:
            log.warning("Only Whisper takes a prompt, so it was not used.")
        with tempfile.TemporaryDirectory() as scratch:
            clip = Path(scratch, "clip.flac")
            for stretch in stretches:
                texts = []
                for part in stretch.cut_to(30) if stretch.is_speech else ():
                    write_clip(clip, part.samples)
                    texts += self._server.ask([str(clip)])
                yield _sentence(stretch, " ".join(texts), language)
