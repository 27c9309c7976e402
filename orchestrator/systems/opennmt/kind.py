"""What the kinds that translate with OpenNMT-py's models share: decoding, and the files of an export."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from orchestrator.files import stored_lines
from orchestrator.specs.opennmt import NmtSpec, OpenNmtSpec
from orchestrator.specs.routes import TRANSLATION, TRANSLITERATION, Route
from orchestrator.specs.systems import TextDecoding
from orchestrator.systems.kind import Demands, Engine, Kind, Model, ModelPlace
from orchestrator.systems.opennmt.text_facts import TEXT_FACTS, read_text_facts
from orchestrator.systems.opennmt.tokenizing import text_libraries
from orchestrator.systems.opennmt.vocabulary import VOCABULARY_FILES
from orchestrator.text.tokenizing.codec import SUBWORD_MODEL, language_tag, make_codec
from orchestrator.toolkits.configs import opennmt, portability
from orchestrator.toolkits.decoding.decoders import CTranslate2Decoder, Decoder, OpenNmtDecoder, Search
from orchestrator.toolkits.decoding.line_translator import LineTranslator
from orchestrator.toolkits.decoding.servers import decoding_server
from orchestrator.toolkits.launch import Launched
from orchestrator.toolkits.versions import toolkit_versions

S = TypeVar("S", bound=OpenNmtSpec)
_DECODING_GPU_GB = 3
# A Search overrides OpenNMT-py's config, so it must carry these raw options itself.
_RAW_SEARCH_KEYS = {"beam_size": "beam_size", "max_length": "max_length", "block_ngram_repeat": "no_repeat_ngram"}


def search_for(decoding: TextDecoding) -> Search:
    return Search(
        decoding.beam_size, decoding.max_length, decoding.length_penalties[0], no_repeat_ngram=decoding.no_repeat_ngram
    )


def weight_roles(folder: Path) -> list[str]:
    """The subfolders that hold a model each: `model`, and the further members of an ensemble."""
    return ["model", *sorted(path.name for path in folder.glob("member*"))]


class OpenNmtKind(Kind[S]):
    purposes = (TRANSLATION, TRANSLITERATION)

    def decodes_with_ctranslate2(self, spec: S) -> bool:
        return False

    def length_penalties(self, spec: S) -> list[float]:
        return spec.decoding.length_penalties

    def target_style(self, spec: S) -> str:
        return spec.text.target_style

    def demands(self, model: Model) -> Demands:
        libraries = text_libraries(model.spec.text)
        if model.spec.decoding.split_sentences:
            libraries += ("sentence-splitter",)
        if self.decodes_with_ctranslate2(model.spec):
            return Demands(libraries=(*libraries, "ctranslate2"), gpu_gb=_DECODING_GPU_GB)
        return Demands(
            ("runtime",), libraries, toolkit_versions("opennmt-py"), gpu_gb=_DECODING_GPU_GB * len(model.steps)
        )

    def _server(self, spec: S, place: ModelPlace) -> Launched:
        config = opennmt.decode_config(spec, weight_roles(place.folder))
        warm_up = {"lines": ["a"], "n_best": 1, "length_penalty": 0}
        return decoding_server("opennmt", config, place.folder, place.gpus, place.job, warm_up)

    def open_translator(self, spec: S, place: ModelPlace) -> Callable[[Route], LineTranslator]:
        decoder: Decoder
        if self.decodes_with_ctranslate2(spec):
            weights = place.folder / "model/ctranslate2"
            half = isinstance(spec, NmtSpec) and spec.precision in ("bf16", "auto")
            decoder = CTranslate2Decoder(weights, place.threads, place.compute_type, half_on_gpu=half)
        else:
            decoder = OpenNmtDecoder(self._server(spec, place))
        text, facts = spec.text, read_text_facts(place.text_folder)
        raw = {field: value for key, value in spec.decoding.toolkit.items() if (field := _RAW_SEARCH_KEYS.get(key))}
        listed = place.text_folder / VOCABULARY_FILES[0]  # the first release's exports have none
        known = frozenset(line.rpartition("\t")[0] for line in stored_lines(listed)) if listed.exists() else None

        def translator(route: Route) -> LineTranslator:
            tag = language_tag(route.tag or "")
            has_tag = route.tag and (known is None or tag in known)  # an earlier release added none in a fine-tuning
            capitals = (route.tag or "") not in facts.lower_case
            return LineTranslator(
                make_codec(
                    text.units,
                    text.source_style,
                    text.target_style,
                    place.text_folder,
                    route.direction,
                    capitals,
                    facts.keeps_spelling,
                ),
                decoder,
                replace(search_for(spec.decoding), **raw),
                opennmt.longest_input(spec),
                by_sentence=spec.decoding.split_sentences,
                before=(tag,) if has_tag else (),
                vocabulary=known,
                spells=text.units != "words",
                retry_loops=spec.decoding.retry_loops,
                reads_written_text=text.source_style == "raw" and not facts.bare_sources,
            ).by_consensus(spec.decoding.consensus)

        return translator

    def export_obstacle(self, spec: S) -> str | None:
        return portability.unsafe_search_option(spec.decoding.toolkit)

    def for_export(self, spec: S) -> S:
        """Whichever engine the run was asked to use, a folder gets the one that needs no runtime if it can."""
        return spec.model_copy(update={"decoding": spec.decoding.model_copy(update={"engine": "auto"})})

    def has_weights(self, spec: S) -> bool:
        return True

    def engine(self, spec: S) -> Engine:
        return "ctranslate2" if self.decodes_with_ctranslate2(spec) else "opennmt"

    def exported_files(self, spec: S, roles: dict[str, Path]) -> dict[str, Path]:
        """model.pt and the vocabularies go along for fine-tuning, also where CTranslate2 does the translating."""
        files = {f"{role}/model.pt": folder / "model.pt" for role, folder in roles.items()}
        files |= {f"model/ctranslate2/{path.name}": path for path in sorted(roles["model"].glob("ctranslate2/*"))}
        files |= {name: roles["model"] / "data" / name for name in (SUBWORD_MODEL, TEXT_FACTS, *VOCABULARY_FILES)}
        return {name: path for name, path in files.items() if path.exists()}
