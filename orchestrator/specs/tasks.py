"""What a recipe's `task` stands for. It is looked up once, where the recipe is read."""

from typing import NamedTuple

from orchestrator.specs.routes import RECOGNITION, SPEECH_TRANSLATION, TRANSLATION, TRANSLITERATION, Purpose
from orchestrator.text.direction import ANY_LANGUAGE, DEFAULT_DIRECTION, DEFAULT_NAME_LANGUAGE, Direction


class DataKeys(NamedTuple):
    """The keys of a recipe's `data` that serve one purpose. Names have one corpus, which is split."""

    train: str
    dev: str | None = None
    test: str | None = None
    lm_text: str | None = None


class TaskRules(NamedTuple):
    direction: Direction  # unless the recipe names another
    purposes: dict[Purpose, DataKeys]
    further_keys: tuple[str, ...] = ()
    takes_lists: bool = False  # of languages, all of which one model learns unless its system says otherwise

    @property
    def data_keys(self) -> list[str]:
        keys = [key for each in self.purposes.values() for key in each if key]
        return list(dict.fromkeys([*keys, *self.further_keys]))


TASKS = {
    "translit": TaskRules(Direction(ANY_LANGUAGE, DEFAULT_NAME_LANGUAGE), {TRANSLITERATION: DataKeys("names")}),
    "translation": TaskRules(
        DEFAULT_DIRECTION, {TRANSLATION: DataKeys("train", "dev", "test")}, ("mono",), takes_lists=True
    ),
    "speech-cascade": TaskRules(
        DEFAULT_DIRECTION,
        {
            RECOGNITION: DataKeys("asr_train", "asr_dev", "asr_test", "lm_text"),
            TRANSLATION: DataKeys("mt_train", "mt_dev", "mt_test"),
            SPEECH_TRANSLATION: DataKeys("asr_train", "asr_dev", "test"),
        },
        ("mono", "transcripts"),
    ),
}
