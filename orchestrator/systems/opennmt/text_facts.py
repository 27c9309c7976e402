"""What a model's training text was like, as far as its input and output must follow it."""

from pathlib import Path

from orchestrator.files import read_json, write_json
from orchestrator.specs.base import Spec, validate

TEXT_FACTS = "text.json"


class TextFacts(Spec):
    """The defaults hold for a model from before these were recorded."""

    bare_sources: bool = False  # its sources had neither capitals nor punctuation
    lower_case: tuple[str, ...] = ()  # the tags whose targets had no capitals; "" in a model without tags
    keeps_spelling: bool = False  # its styles kept tones, clicks and the like

    def write(self) -> None:
        write_json(Path(TEXT_FACTS), self.model_dump())


def read_text_facts(folder: Path) -> TextFacts:
    return validate(TextFacts, read_json(folder / TEXT_FACTS) or {}, str(folder / TEXT_FACTS))
