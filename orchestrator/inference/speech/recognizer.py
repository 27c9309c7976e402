"""From a recording to timed sentences, and their translations."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from orchestrator.corpora.speech.audio import Recording, write_clip
from orchestrator.errors import OrchestratorError
from orchestrator.inference.speech.finding import find_stretches
from orchestrator.inference.speech.timed_sentences import Sentence, in_order, sentences_of
from orchestrator.inference.speech.whisper_passes import Clip, Passes, clip_samples, speech_batches
from orchestrator.inference.text_models import Translator
from orchestrator.messages import duration, log
from orchestrator.text.direction import DEFAULT_DIRECTION
from orchestrator.text.languages import language_name, same_language
from orchestrator.text.lines import clean
from orchestrator.text.written import as_written
from orchestrator.toolkits.hub.whisper import AUTO, Hypothesis, Whisper, Word, language_token
from orchestrator.toolkits.launch import Launched

_LONG_RECORDING, _SECONDS_BETWEEN_REPORTS = 150, 15
_SURE_OF_LANGUAGE, _UNLIKELY_LANGUAGE = 0.8, 0.2


@dataclass(frozen=True)
class Cue:
    """One sentence. Times are in seconds."""

    start: float
    end: float
    text: str
    translation: str | None = None


@dataclass(frozen=True)
class Transcript:
    """All that is known of a recording's text. `translations` has one for each sentence, if there is a `target`."""

    sentences: list[Sentence]
    seconds: float
    language: str | None  # None if it was to be detected, and nobody spoke
    target: str | None = None
    translations: list[str] | None = None

    def cues(self) -> list[Cue]:
        translations: Sequence[str | None] = self.translations or [None] * len(self.sentences)
        return [
            Cue(sentence.start, sentence.end, sentence.text, translation)
            for sentence, translation in zip(self.sentences, translations, strict=True)
        ]

    def untranslated(self) -> "Transcript":
        return replace(self, target=None, translations=None)


def named(language: str) -> str:
    """Such as "German (de)"."""
    name = language_name(language)
    return language if name == language else f"{name} ({language})"


def check_languages_meet(spoken: str, translator: Translator | None, subject: str) -> None:
    """Refuse a translator that does not read the spoken language. `subject` starts the message."""
    if translator and spoken != AUTO and not same_language(spoken, translator.source):
        raise OrchestratorError(
            f"{subject} {named(spoken)}, but the translation model reads {named(translator.source)}. "
            f"Use a model that translates from {language_name(spoken)}, "
            f"or --lang {translator.source} if that is what is spoken."
        )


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


class Recognizer:
    """Speech into text. `language` is the code of the spoken language, or "auto" if each recording's is detected."""

    language: str
    _punctuates = True
    _language_is_assumed = False

    def _recognize(
        self, recording: Recording, prompt: str | None, translator: Translator | None
    ) -> tuple[str | None, list[Sentence]]:
        """The language, and the sentences."""
        raise NotImplementedError

    def transcribe(
        self,
        audio: str | Path,
        translator: Translator | None = None,
        *,
        track: int | None = None,
        prompt: str | None = None,
    ) -> list[Cue]:
        """The sentences in an audio or video file, translated too if a translator is given.

        `track` picks a sound track, counting from 1. `prompt` tells Whisper of names and terms to expect.
        """
        return transcript_of(Path(audio), self, translator, track, prompt).cues()


def transcript_of(
    audio: Path, recognizer: Recognizer, translator: Translator | None, track: int | None, prompt: str | None
) -> Transcript:
    """What Recognizer.transcribe does, with the language and the words' times that subtitles need."""
    check_languages_meet(recognizer.language, translator, "The recognizer is set to")
    is_asked_for = recognizer.language != AUTO and not recognizer._language_is_assumed
    recording = Recording(audio, track, recognizer.language if is_asked_for else None)
    if next(recording.blocks(), None) is None:
        raise OrchestratorError(f"{audio}: holds no sound.")
    if recording.track_choice and track is None:
        log.warning(f"{recording.track_choice} Choose another with --track.")
    language, sentences = recognizer._recognize(recording, clean(prompt or "") or None, translator)
    if recording.damaged:
        log.warning(recording.damage_warning())
    if recording.truncated:
        log.warning(f"{audio} is truncated; its first {recording.seconds:.1f} s were used.")
    transcript = Transcript(in_order(sentences, recording.seconds), recording.seconds, language)
    if translator is None:
        return transcript
    texts = [sentence.text for sentence in transcript.sentences]
    if translator._reads_written_text and not recognizer._punctuates:
        texts = [as_written(text, recognizer.language) for text in texts]
    return replace(transcript, target=translator.target, translations=translator.translate(texts))


def _shares(batch: list[Clip], probabilities: list[dict[str, float]]) -> list[tuple[str, float]]:
    """Each language's probability over the first clips of a batch, weighted by their length. The likeliest is first."""
    weights = [sum(stretch.seconds for stretch in clip) for clip in batch[: len(probabilities)]]
    shares: dict[str, float] = defaultdict(float)
    for weight, languages in zip(weights, probabilities, strict=True):
        for language, probability in languages.items():
            shares[language] += probability * weight / sum(weights)
    return sorted(shares.items(), key=lambda share: -share[1])


class WhisperRecognizer(Recognizer):
    """Without a language it assumes English, and warns if it hears another."""

    def __init__(self, folder: Path, threads: int, language: str | None = None, stand_in: str | None = None) -> None:
        self._whisper = Whisper(folder, 5, threads, language or DEFAULT_DIRECTION.source, stand_in)
        self.language, self._language_is_assumed = self._whisper.language, language is None

    def _detect(self, batch: list[Clip], audio: Path) -> str:
        probabilities = []
        for clip in batch:
            probabilities.append(self._whisper.languages(clip_samples(clip)))
            language, share = _shares(batch, probabilities)[0]
            if share > _SURE_OF_LANGUAGE:
                break
        if share > 0.5:
            log.info(f"{audio}: the language is {named(language)}.")
        else:
            log.warning(f"{audio}: the language may be {named(language)}, but that is a guess. Name it with --lang.")
        return language

    def _warn_of_another_language(self, batch: list[Clip], hypotheses: list[Hypothesis], audio: Path) -> None:
        shares = _shares(batch, [hypothesis.languages for hypothesis in hypotheses])
        expected = sum(share for code, share in shares if language_token(code) == language_token(self.language))
        likeliest = shares[0][0]
        if expected < _UNLIKELY_LANGUAGE and language_token(likeliest) != language_token(self.language):
            log.warning(
                f"{audio} sounds like {named(likeliest)}, but is recognized as {named(self.language)}, "
                f"so the text may be invented. Use --lang {likeliest} or --lang auto."
            )

    def _recognize(
        self, recording: Recording, prompt: str | None, translator: Translator | None
    ) -> tuple[str | None, list[Sentence]]:
        batches, progress, language = speech_batches(recording), _Progress(recording), self.language
        if language == AUTO:
            # Music may come before the first word, so this looks ahead, and then decodes the file anew.
            first = next(batches, None)
            if first is None:
                return None, []
            sample = next((batch for batch in chain([first], batches) if batch[0][0].is_speech), first)
            batches = chain([first], batches) if first[0][0].is_speech else speech_batches(recording)
            language = self._detect(sample, recording.path)
            check_languages_meet(language, translator, f"{recording.path} is in")
        passes = Passes(self._whisper, language, prompt)
        must_check = self.language != AUTO and self._whisper.tells_languages_apart
        for batch in batches:
            checks = must_check and batch[0][0].is_speech
            hypotheses = passes.add(batch, with_languages=checks)
            if checks:
                self._warn_of_another_language(batch, hypotheses, recording.path)
                must_check = False
            progress.reached(batch[-1][-1].end)
        return language, sentences_of(passes.words(), language)


class EspnetRecognizer(Recognizer):
    """It writes no punctuation, so pauses end its sentences."""

    _punctuates = False

    def __init__(self, server: Launched, language: str) -> None:
        self._server, self.language = server, language

    def _sentences(self, recording: Recording) -> Iterator[Sentence]:
        progress = _Progress(recording)
        with tempfile.TemporaryDirectory() as scratch:
            clip = Path(scratch, "clip.flac")
            for stretch in find_stretches(recording, longest=15, shortest_pause=0.5, margin=0.25):
                if stretch.is_speech:
                    write_clip(clip, stretch.samples)
                    if text := clean(self._server.ask([str(clip)])[0]):
                        yield Sentence(stretch.start, stretch.end, [Word(stretch.start, stretch.end, f" {text}")])
                progress.reached(stretch.end)

    def _recognize(
        self, recording: Recording, prompt: str | None, translator: Translator | None
    ) -> tuple[str | None, list[Sentence]]:
        if prompt:
            log.warning("Only Whisper takes a prompt, so it was not used.")
        return self.language, list(self._sentences(recording))
