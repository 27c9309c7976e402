"""Gives each sentence of a transcript to a translator that reads its language."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from orchestrator.errors import OrchestratorError
from orchestrator.inference.speech.spoken_language import named, places
from orchestrator.inference.speech.transcript import Transcript
from orchestrator.inference.text_models import Translator
from orchestrator.messages import log
from orchestrator.text.languages import language_name, same_language
from orchestrator.text.written import as_written


class Translators:
    """One translator, and perhaps a way to load its model for other sources."""

    def __init__(self, first: Translator, load: Callable[[str], Translator] | None = None) -> None:
        self._loaded, self._load, self.target = [first], load, first.target

    def reading(self, spoken: str, subject: str) -> Translator | None:
        """None for the target itself. `subject` starts the refusal of a language that the model does not read."""
        if same_language(spoken, self.target):
            return None
        if known := next((each for each in self._loaded if same_language(each.source, spoken)), None):
            return known
        usual = self._loaded[0].source
        cause = f"the translation model reads {named(usual)}."
        if self._load:
            try:
                self._loaded[1:] = [self._load(spoken)]  # each holds a copy of the model
                return self._loaded[1]
            except OrchestratorError as error:
                cause = str(error)
        raise OrchestratorError(
            f"{subject} {named(spoken)}, but {cause} Use a model that translates from {language_name(spoken)}, "
            f"or --lang {usual} if that is what is spoken."
        )

    def translated(self, transcript: Transcript, is_punctuated: bool) -> Transcript:
        """A passage in a language that the model does not read stays as it was said."""
        sentences, unread = transcript.sentences, set[str]()
        texts = [sentence.text for sentence in sentences]
        for language in dict.fromkeys(sentence.language for sentence in sentences):
            try:
                translator = self.reading(language, f"{transcript.audio} is in")
            except OrchestratorError:
                if language == transcript.language:
                    raise
                unread.add(language)
                continue
            if translator:
                own = [at for at, sentence in enumerate(sentences) if sentence.language == language and texts[at]]
                is_bare = translator._reads_written_text and not is_punctuated
                sources = [as_written(texts[at], language) if is_bare else texts[at] for at in own]
                for at, translation in zip(own, translator.translate(sources), strict=True):
                    texts[at] = translation
        runs = groupby(sentences, lambda sentence: sentence.language)
        if left := [(next(run).start, language) for language, run in runs if language in unread]:
            log.warning(f"{transcript.audio}: the translation model does not read, and has left, {places(left)}.")
        return replace(transcript, target=self.target, translations=texts)
