"""The steps that unpack, read or generate a registered corpus."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from orchestrator.corpora import reading
from orchestrator.corpora.fingerprints import Fingerprints, stamp
from orchestrator.corpora.formats.tables import TABLE_SUFFIXES
from orchestrator.corpora.registered import archives, demo, download
from orchestrator.corpora.registered.registry import Corpus, is_shipped, load_registry
from orchestrator.corpora.request import Request
from orchestrator.corpora.splits import select_step
from orchestrator.engine.step import Step
from orchestrator.errors import OrchestratorError
from orchestrator.text.packed import plain_suffix
from orchestrator.toolkits.hub import hub_cache


def _unpack_step(
    name: str, corpus: Corpus, files: Sequence[Path | None], checksums: list[str | None], size: float, **context: Any
) -> Step:
    settings = {"corpus": name, "checksums": checksums, "members": corpus.unpack}
    context |= {"files": list(map(str, files)), "stamp": stamp(list(filter(None, files)))}
    return Step("unpack", name, "prepare", archives.unpack, settings, context=context, disk_bytes=size)


class RegisteredCorpora:
    def __init__(self, fingerprints: Fingerprints, data_dir: Path) -> None:
        self._fingerprints, self._data_dir = fingerprints, data_dir
        self.registry = load_registry()
        self._languages_read: dict[str, set[str]] = defaultdict(set)

    def to_fetch(self, name: str) -> Corpus:
        """The corpus with only the files that the steps planned so far read."""
        return self.registry[name].narrowed_to(self._languages_read[name])

    def refusal(self, name: str, corpus: Corpus, request: Request) -> str | None:
        """Why the corpus cannot serve the request, or None if it can. One that lists no languages is tried."""
        if corpus.includes:
            refusals = (self.refusal(name, self.registry[member], request) for member in corpus.includes)
            return next(filter(None, refusals), None)
        if corpus.kind != request.kind and not (request.part == "lm" and "lm" in corpus.parts):
            return f"'{name}' holds {corpus.kind} data, and this key takes {request.kind} data."
        source = request.direction.source
        if corpus.kind == "parallel":
            missing = [code for code in request.direction if code not in corpus.languages]
            if corpus.languages and missing:
                return f"'{name}' has no '{missing[0]}'. Its languages are {', '.join(corpus.languages)}."
        elif corpus.kind == "names":
            held = corpus.name_languages(request.fixed_language(), on_request=True)
            if request.language and corpus.languages and request.language not in held:
                return f"'{name}' does not pair names in '{source}' with names in '{request.direction.target}'."
        elif corpus.languages and corpus.languages[0] != source:
            return f"'{name}' is {corpus.kind} in '{corpus.languages[0]}', and '{source}' is needed here."
        return None

    def steps(self, key: str, name: str, request: Request, tiers: dict[str, str]) -> list[Step]:
        """One step for the corpus, or one for each of its members. key is the recipe's key, for messages."""
        corpus = self.registry[name]
        if refusal := self.refusal(name, corpus, request):
            raise OrchestratorError(f"{key}: {refusal} Set {key} to other data.")
        if corpus.includes:
            members = [step for member in corpus.includes for step in self.steps(key, member, request, tiers)]
            if "all" not in corpus.counts:
                return members
            joined = select_step(members, request.kind, "train")
            return [replace(joined, label=name, context={"name": name, "published_count": corpus.counts["all"]})]
        part = request.part if request.part in corpus.parts else "all"
        if part not in corpus.parts:
            raise OrchestratorError(f"{key}: '{name}' has only the parts {', '.join(corpus.parts)}.")
        context: dict[str, Any] = {
            "name": name,
            "part": part,
            "note": corpus.note,
            "deviation": None if request.direction_setting() else corpus.deviation,  # from the thesis
            "citation": corpus.citation,
        }
        if corpus.kind == "speech" and corpus.languages:
            context["lacks"] = [code for code in request.direction if code not in corpus.languages]
        if corpus.generator:
            return [self._generated(name, corpus, request._replace(part=part), context)]
        language, source = request.language, request.direction.source
        label = " ".join(filter(None, [name, language, part if part != "all" else None]))
        if not language or request.fixed_language() == corpus.paired_with:
            context["published_count"] = corpus.counts.get(language or part)
        path = Path(corpus.parts[part])
        settings: dict[str, object] = {"path": corpus.parts[part], "part": part}
        self._languages_read[name].update(request.direction)
        unpacked = self._unpacked(name, corpus.narrowed_to(request.direction))
        size = unpacked.disk_bytes / (1 if part in ("train", "all") and not language else 20)
        is_table = plain_suffix(path) in TABLE_SUFFIXES
        if request.is_backward and (is_table or not (corpus.lists_file_in(source) or is_shipped(name))):
            settings["backward"] = True
        # Only unpacking shows whether a user's corpus is ELAN or Praat files. No shipped one is.
        if tiers and request.kind in ("parallel", "speech") and not (is_table or is_shipped(name)):
            settings["tiers"] = tiers
        return [reading.read_step(request, path, label, settings, {"corpus": unpacked}, context, size, is_table)]

    def _unpacked_by_hand(self, name: str, corpus: Corpus) -> Step | None:
        """A work folder that has once read the archive keeps to it, or its models would be trained again."""
        if any(self._fingerprints.has_seen(each) for file in corpus.files for each in file.names()):
            return None
        parts = set(corpus.parts.values())
        # In the folder that all corpora share, only a part with a name of its own can be told from the others'.
        for top, own in ((self._data_dir / name, parts), (self._data_dir, parts - {"."})):
            if files := archives.unpacked_members(top, own, corpus.unpack):
                checksum, size = self._fingerprints.checksum(files), sum(file.stat().st_size for file in files)
                return _unpack_step(name, corpus, files, [checksum], size, unpacked_in=str(top), altered=[])
        return None

    def _unpacked(self, name: str, corpus: Corpus) -> Step:
        found = [download.find_file(name, file, self._data_dir) for file in corpus.files]
        if corpus.unpack and not any(found) and (step := self._unpacked_by_hand(name, corpus)):
            return step
        checksums, altered = [], []
        for file, path in zip(corpus.files, found, strict=True):
            algorithm = (file.checksum or "sha256:").partition(":")[0]
            # Until a file is here its published checksum stands in, which keeps finished steps valid.
            checksums.append(self._fingerprints.checksum([path], algorithm) if path else file.checksum)
            if path and file.checksum not in (None, checksums[-1]):
                altered.append(path.name)
        size = 1.5 * sum(file.size or 1e8 for file in corpus.files)
        return replace(_unpack_step(name, corpus, found, checksums, size, altered=altered), needs=(f"corpus:{name}",))

    @staticmethod
    def _generated(name: str, corpus: Corpus, request: Request, context: dict[str, Any]) -> Step:
        part, language = request.part, request.language
        settings = {"generator": corpus.generator, "part": part, "language": language, **corpus.options}
        settings |= request.direction_setting()
        if corpus.generator == "places":
            settings |= {"part": None, "pycountry": version("pycountry")}
        spoken = "voice" in corpus.options
        needs = ("runtime", f"voice:{corpus.options['voice']}") if spoken else ()
        return Step(
            "generate",
            f"{name} {language or part}",
            "prepare",
            demo.generate,
            settings,
            context=context,
            needs=needs,
            libraries=("anyascii",) if corpus.generator == "places" else (),
            versions=hub_cache.versions(demo.VOICES) if spoken else {},
            cost=corpus.options.get("sentences", {}).get(part, 0) * (1e12 if spoken else 1),
            disk_bytes=3e7 if spoken else 1e6,
        )
