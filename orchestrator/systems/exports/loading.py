"""From a folder or a hub id to a model. Nothing in a folder is ever run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.engine.devices import find_gpus, usable_cores
from orchestrator.errors import OrchestratorError
from orchestrator.inference.text_models import Translator, Transliterator
from orchestrator.specs.routes import TRANSLATION, Route
from orchestrator.systems.exports.model_folder import MANIFEST, read_model_folder, served_directions
from orchestrator.systems.hub.families import hub_values
from orchestrator.systems.kind import ModelPlace
from orchestrator.systems.table import kind_of, stored_spec
from orchestrator.text.languages import same_language
from orchestrator.toolkits.decoding.line_translator import LineTranslator

if TYPE_CHECKING:
    from orchestrator.inference.speech.recognizer import Recognizer


def _fitting(routes: Sequence[Route], source: str | None, target: str | None) -> list[Route]:
    """Codes that are spelled as asked come before others of the same language, as pt-BR does before pt."""

    def fitting(same: Callable[[str, str], bool]) -> list[Route]:
        asked = [(side, code) for side, code in enumerate((source, target)) if code]
        return [route for route in routes if all(same(route.direction[side], code) for side, code in asked)]

    return fitting(str.__eq__) or fitting(same_language)


def _matching(model: Path, routes: Sequence[Route], source: str | None, target: str | None) -> list[Route]:
    found = _fitting(routes, source, target)
    if not found:
        asked = " ".join(f"{word} {code}" for word, code in (("from", source), ("into", target)) if code)
        raise OrchestratorError(
            f"{model} translates {', '.join(str(route.direction) for route in routes)}, not {asked}."
        )
    return found


def _chosen(folder: Path, source: str | None, target: str | None) -> tuple[Path, str | None, str | None]:
    """Of an export with several directions, the model and the languages that are meant."""
    served = served_directions(folder)
    if not served:
        return folder, source, target
    is_joint = served[0].folder == folder
    if is_joint and not _fitting([each.route for each in served], source, target):
        return folder, source, target  # it may have learnt further directions
    routes = _matching(folder, [each.route for each in served], source, target)
    fitting = [each for each in served if each.route in routes]
    if len({(each.folder, each.route.target) for each in fitting}) > 1:
        flag = "--target" if len({route.target for route in routes}) > 1 else "--source"
        raise OrchestratorError(f"{folder} translates {', '.join(map(str, routes))}. Name one with {flag}.")
    return fitting[0].folder, *fitting[0].route.direction


def _hub_model(name: str, split_sentences: bool, source: str | None, target: str | None) -> "Translator | Recognizer":
    spec = stored_spec(hub_values(name))
    kind, place = kind_of(spec), ModelPlace(Path(), Path(), usable_cores(), 0)
    if kind.takes == "speech":
        return kind.open_recognizer(spec, place, source, target)
    translator = kind.open_translator(spec, place)(kind.hub_route(spec, source, target))
    return Translator(replace(translator, by_sentence=split_sentences))


def load_model(
    model: str | Path, *, split_sentences: bool = True, source: str | None = None, target: str | None = None
) -> "Translator | Transliterator | Recognizer":
    """Load an exported folder, or a pretrained model by its hub id or folder.

    source and target are language codes. An exported model knows its own, so there they only choose among its
    directions. For a recognizer, source is the spoken language; Whisper also takes "auto".
    """
    folder = Path(model).expanduser()
    if not (folder / MANIFEST).exists():
        return _hub_model(str(folder), split_sentences, source, target)
    folder, source, target = _chosen(folder, source, target)
    manifest, spec = read_model_folder(folder)
    kind = kind_of(spec)
    gpus = min(1, len(find_gpus())) if manifest.engine != "ctranslate2" else 0
    place = ModelPlace(folder, folder, usable_cores(), gpus, None, manifest.compute_type)
    known = manifest.known_routes()
    if known[0].is_spoken:
        spoken, written = known[0].direction
        if source and not same_language(source, spoken):
            raise OrchestratorError(f"{folder} recognizes '{spoken}' alone, so it cannot take the language '{source}'.")
        return kind.open_recognizer(spec, place, spoken, written)
    routes = _matching(folder, known, source, target)
    opened = kind.open_translator(spec, place)

    def along(route: Route, by_sentence: bool) -> LineTranslator:
        translator = opened(route)
        return replace(
            translator, by_sentence=by_sentence, alphabet=translator.alphabet or frozenset(manifest.alphabet)
        )

    if manifest.purpose is TRANSLATION:
        return Translator(along(routes[0], split_sentences))
    both = zip(manifest.languages, known, strict=True)
    return Transliterator({language: along(route, False) for language, route in both if route in routes})
