"""From a folder or a hub id to a model. Nothing in a folder is ever run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.engine.devices import find_gpus, usable_cores
from orchestrator.errors import OrchestratorError
from orchestrator.inference.safeguards.glossary import Glossary, read_glossaries
from orchestrator.inference.safeguards.translator import Safeguarded
from orchestrator.inference.spelling import Calibration, Speller
from orchestrator.inference.text_models import Translator, Transliterator
from orchestrator.specs.routes import TRANSLATION, Route
from orchestrator.systems.exports.model_folder import (
    CASCADE_PARTS,
    MANIFEST,
    Manifest,
    is_cascade,
    read_model_folder,
    served_directions,
)
from orchestrator.systems.hub.families import hub_values
from orchestrator.systems.hub.pretrained import Pretrained, PretrainedSpec
from orchestrator.systems.kind import ModelPlace
from orchestrator.systems.table import kind_of, stored_spec
from orchestrator.text.direction import Direction
from orchestrator.text.languages import same_language
from orchestrator.toolkits.decoding.line_translator import LineTranslator
from orchestrator.toolkits.hub import languages as hub_languages

if TYPE_CHECKING:
    from orchestrator.inference.speech.recognizer import Recognizer


def _fitting(routes: Sequence[Route], source: str | None, target: str | None) -> list[Route]:
    """Codes that are spelled as asked come before others of the same language, as pt-BR does before pt."""

    def fitting(same: Callable[[str, str], bool]) -> list[Route]:
        asked = [(side, code) for side, code in enumerate((source, target)) if code]
        return [route for route in routes if all(same(route.direction[side], code) for side, code in asked)]

    return fitting(str.__eq__) or fitting(same_language)


def _matching(model: Path, routes: Sequence[Route], source: str | None, target: str | None) -> list[Route]:
    if found := _fitting(routes, source, target):
        return found
    asked = " ".join(f"{word} {code}" for word, code in (("from", source), ("into", target)) if code)
    raise OrchestratorError(f"{model} translates {', '.join(str(route.direction) for route in routes)}, not {asked}.")


def _chosen(folder: Path, source: str | None, target: str | None) -> tuple[Path, str | None, str | None]:
    """Of an export with several directions, the model and the languages that are meant."""
    served = served_directions(folder)
    scored = [each.route for each in served]
    if not served or (served[0].folder == folder and not _fitting(scored, source, target)):
        return folder, source, target  # a joint model may have learnt further directions
    routes = _matching(folder, scored, source, target)
    fitting = [each for each in served if each.route in routes]
    if len({(each.folder, each.route.target) for each in fitting}) > 1:
        flag = "--target" if len({route.target for route in routes}) > 1 else "--source"
        raise OrchestratorError(f"{folder} translates {', '.join(map(str, routes))}. Name one with {flag}.")
    return fitting[0].folder, *fitting[0].route.direction


def _place(folder: Path, manifest: Manifest | None = None) -> ModelPlace:
    gpus = min(1, len(find_gpus())) if manifest and manifest.engine != "ctranslate2" else 0
    return ModelPlace(folder, folder, usable_cores(), gpus, None, manifest.compute_type if manifest else "default")


def open_export(folder: Path) -> Callable[[Route], LineTranslator]:
    """The translator for each route of an exported model that takes text. It gives the model each line whole."""
    manifest, spec = read_model_folder(folder)
    opened = kind_of(spec).open_translator(spec, _place(folder, manifest))

    def along(route: Route) -> LineTranslator:
        translator = opened(route)
        return replace(translator, by_sentence=False, alphabet=translator.alphabet or frozenset(manifest.alphabet))

    return along


def translators_of(model: str | Path) -> dict[Direction, Callable[[], LineTranslator]]:
    """Each direction in which a model translates text, with the way to its translator. The weights are loaded now."""
    folder = Path(model).expanduser()
    if not (folder / MANIFEST).exists():
        spec = stored_spec(hub_values(str(folder)))
        if not (isinstance(spec, PretrainedSpec) and (known := hub_languages.directions(spec.hub_id))):
            return {}
        opened = Pretrained().open_translator(spec, _place(Path()))
        return {each: partial(opened, Route(*each)) for each in known}
    if parts := [each for each in served_directions(folder) if each.folder != folder]:
        of_part = cache(translators_of)
        return {d: way for each in parts for d, way in of_part(each.folder).items() if d == each.route.direction}
    manifest, _ = read_model_folder(folder)
    if manifest.purpose is not TRANSLATION:
        return {}
    opened = open_export(folder)
    return {route.direction: partial(opened, route) for route in manifest.known_routes()}


def _cascade(folder: Path, source: str | None, target: str | None) -> "Recognizer":
    from orchestrator.inference.speech.recognizer import Recognizer

    first, second = (folder / name for name in CASCADE_PARTS)
    if isinstance(recognizer := _loaded(first, source, None), Recognizer):
        translator = load_model(second, source=recognizer.language, target=target)
        if isinstance(translator, Translator):
            return recognizer.followed_by(translator)
    raise OrchestratorError(f"{folder} does not hold a recognizer and a translator. Export it again.")


def _loaded(folder: Path, source: str | None, target: str | None) -> "LineTranslator | Transliterator | Recognizer":
    if not (folder / MANIFEST).exists():
        spec = stored_spec(hub_values(str(folder)))
        if isinstance(spec, PretrainedSpec):
            route = Pretrained().hub_route(spec, source, target)
            return Pretrained().open_translator(spec, _place(Path()))(route)
        return kind_of(spec).open_recognizer(spec, _place(Path()), source, target)
    if is_cascade(folder):
        return _cascade(folder, source, target)
    folder, source, target = _chosen(folder, source, target)
    manifest, spec = read_model_folder(folder)
    known = manifest.known_routes()
    if known[0].is_spoken:
        spoken, written = known[0].direction
        if source and not same_language(source, spoken):
            raise OrchestratorError(f"{folder} recognizes '{spoken}' alone, so it cannot take the language '{source}'.")
        if target and not same_language(target, written):
            raise OrchestratorError(
                f"{folder} writes '{written}' alone. For '{target}', add a translation model with --mt."
            )
        return kind_of(spec).open_recognizer(spec, _place(folder, manifest), spoken, written)
    routes, along = _matching(folder, known, source, target), open_export(folder)
    if manifest.purpose is TRANSLATION:
        return along(routes[0])
    both = ((code, route) for code, route in zip(manifest.languages, known, strict=True) if route in routes)
    return Transliterator(
        {code: Speller(along(route), manifest.calibration.get(code, Calibration())) for code, route in both}
    )


def load_model(
    model: str | Path,
    *,
    split_sentences: bool = True,
    source: str | None = None,
    target: str | None = None,
    glossary: str | Path | Mapping[str, str] | None = None,
    safeguards: bool = True,
) -> "Translator | Transliterator | Recognizer":
    """Load an exported folder, or a pretrained model by its hub id or folder.

    source and target are language codes. An exported model knows its own, so there they only choose among its
    directions. For a recognizer, source is the spoken language, which Whisper otherwise detects, and target has it
    translate by itself. A glossary is the path of a table, or maps terms to their translations.
    """
    loaded = _loaded(Path(model).expanduser(), source, target)
    if glossary and not (safeguards and isinstance(loaded, LineTranslator)):
        raise OrchestratorError("A glossary needs a translation model, with its safeguards on.")
    if not isinstance(loaded, LineTranslator):
        return loaded
    translator, direction = replace(loaded, by_sentence=split_sentences), loaded.codec.direction
    if isinstance(glossary, Mapping):
        terms: Glossary | None = Glossary(glossary.items(), direction)
    else:
        terms = read_glossaries(Path(glossary), [direction])[direction] if glossary else None
    return Translator(Safeguarded(translator, terms) if safeguards else translator)
