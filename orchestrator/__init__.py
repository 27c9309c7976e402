"""Transliteration, translation and speech translation experiments. docs/python.md describes this API.

The names in __all__ are public and stay compatible. Everything else in the package is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from orchestrator.api import run
    from orchestrator.corpora.decisions import Filtered
    from orchestrator.errors import OrchestratorError
    from orchestrator.filtering.corpus import filter_corpus
    from orchestrator.inference.speech.recognizer import Recognizer
    from orchestrator.inference.speech.transcript import Cue
    from orchestrator.inference.subtitles.rules import SubtitleRules
    from orchestrator.inference.subtitles.translation import translate_subtitles
    from orchestrator.inference.text_models import Translator, Transliterator
    from orchestrator.scoring.metrics import Score, score
    from orchestrator.scoring.results import Results, Row, read_results
    from orchestrator.systems.exports.loading import load_model
    from orchestrator.systems.exports.serving import serve
    from orchestrator.text.normalize import normalize

__version__ = "0.3.1"

__all__ = [
    "Cue", "Filtered", "OrchestratorError", "Recognizer", "Results", "Row", "Score", "SubtitleRules", "Translator",
    "Transliterator", "filter_corpus", "load_model", "normalize", "read_results", "run", "score", "serve",
    "translate_subtitles",
]  # fmt: skip

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "api": ["run"],
    "errors": ["OrchestratorError"],
    "filtering.corpus": ["filter_corpus"],
    "corpora.decisions": ["Filtered"],
    "systems.exports.loading": ["load_model"],
    "systems.exports.serving": ["serve"],
    "inference.speech.recognizer": ["Recognizer"],
    "inference.speech.transcript": ["Cue"],
    "inference.subtitles.rules": ["SubtitleRules"],
    "inference.subtitles.translation": ["translate_subtitles"],
    "inference.text_models": ["Translator", "Transliterator"],
    "scoring.metrics": ["Score", "score"],
    "scoring.results": ["Results", "Row", "read_results"],
    "text.normalize": ["normalize"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
