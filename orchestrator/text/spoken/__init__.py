"""Numbers, symbols and abbreviations, written out as they are said. Digits never pass through a float."""

from functools import cache

from orchestrator.text.languages import language
from orchestrator.text.spoken.english import English
from orchestrator.text.spoken.generic import GenericSpeaker
from orchestrator.text.spoken.german import German
from orchestrator.text.spoken.numbers import NumberSpeaker


@cache
def speaker_for(lang: str, keeps_spelling: bool) -> NumberSpeaker:
    """The fullest rules there are for a language that num2words has."""
    rules = language(lang)
    kind = {"en": English, "de": German}.get(rules.code)
    return kind(rules) if kind else GenericSpeaker(rules, keeps_spelling)
