"""From a recipe's data values to the steps that read them."""

import glob
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from orchestrator.corpora import archives, demo, download, names, reading, speech, splits
from orchestrator.corpora.fingerprints import Fingerprints, stamp
from orchestrator.corpora.registry import Corpus, load_registry
from orchestrator.engine.step import Step
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.specs.recipe import DataSets, DataValue

MAX_HELD_OUT = 2000  # sentences or clips; names keep the thesis' full tenth


@dataclass(frozen=True)
class Splits:
    train: Step
    dev: Step
    tests: dict[str, Step]

    def scored(self) -> dict[str, Step]:
        return {"dev": self.dev} | self.tests


class Catalog:
    def __init__(self, fingerprints: Fingerprints, data_dir: Path) -> None:
        self._fingerprints, self.data_dir = fingerprints, data_dir
        self.registry = load_registry()

    def _registered(self, value: DataValue) -> Corpus | None:
        """A name in the registry means that corpus; a path of the same name is written ./NAME."""
        return self.registry.get(value.text)

    def languages(self, value: DataValue) -> list[str]:
        if corpus := self._registered(value):
            return corpus.languages
        path = self._existing(value, "names")
        if path.is_dir():
            return names.languages_in(path)
        return list(self._fingerprints.remembered("languages", [path], lambda: names.languages_in(path)))

    def has_part(self, value: DataValue, kind: str, part: str) -> bool:
        if corpus := self._registered(value):
            members = [self.registry[name] for name in corpus.includes] or [corpus]
            return all(part in member.parts for member in members)
        if kind == "text":
            return bool(speech.lm_files(value.path))
        if kind == "names":
            return names.has_own_splits(value.path)
        return kind == "speech" and bool(speech.part_paths(value.path, part))

    def _existing(self, value: DataValue, kind: str) -> Path:
        path = value.path.absolute()
        is_prefix = kind == "parallel" and any(path.parent.glob(f"{glob.escape(path.name)}[.-]*"))
        if not (path.exists() or is_prefix):
            fitting = [name for name, corpus in self.registry.items() if corpus.kind == kind]
            hint = (
                f" It is no registered corpus either. {suggest(value.text, fitting)}"
                if fitting and "/" not in value.text
                else ""
            )
            raise OrchestratorError(f"{value.key}: {path} does not exist.{hint}")
        return path

    def _from_path(self, value: DataValue, kind: str, part: str, language: str | None) -> Step:
        path = self._existing(value, kind)
        try:
            layout, files = reading.locate(kind, path, part, language)
        except OrchestratorError as error:
            raise OrchestratorError(f"{value.key}: {error}") from None
        checksums = [self._fingerprints.checksum(files)]
        if kind == "speech":

            def recordings() -> list[str]:
                return list(map(str, speech.read_set(layout, files).recordings()))

            audio = list(map(Path, self._fingerprints.remembered("recordings", files, recordings)))
            checksums += [self._fingerprints.checksum(audio)] if audio else []
            files = files + audio
        # The suffix decides how a file is read, so it is a setting.
        settings = {
            "kind": kind,
            "language": language,
            "checksums": checksums,
            "suffixes": files[0].suffixes[-2:],
        }
        context = {"path": str(path), "part": part, "name": value.text, "stamp": stamp(files)}
        size = sum(file.stat().st_size * (4 if file.suffix == ".gz" else 1) for file in files)
        label = " ".join(filter(None, [path.name, language, part if self.has_part(value, kind, part) else None]))
        return Step("read", label, "prepare", reading.read, settings, context=context, disk_bytes=size, cost=size)

    def _unpacked(self, name: str, corpus: Corpus) -> Step:
        found = [download.find_file(name, file, self.data_dir) for file in corpus.files]
        checksums, altered = [], []
        for file, path in zip(corpus.files, found, strict=True):
            algorithm = (file.checksum or "sha256:").partition(":")[0]
            # Until a file is here its published checksum stands in, which keeps finished steps valid.
            checksums.append(self._fingerprints.checksum([path], algorithm) if path else file.checksum)
            if path and file.checksum not in (None, checksums[-1]):
                altered.append(path.name)
        return Step(
            "unpack",
            name,
            "prepare",
            archives.unpack,
            {"corpus": name, "checksums": checksums, "members": corpus.unpack},
            context={"files": list(map(str, found)), "altered": altered, "stamp": stamp(list(filter(None, found)))},
            needs=(f"corpus:{name}",),
            disk_bytes=1.5 * sum(file.size or 1e8 for file in corpus.files),
        )

    def _generated(self, name: str, corpus: Corpus, part: str, language: str | None, context: dict[str, Any]) -> Step:
        settings = {"generator": corpus.generator, "part": part, "language": language, **corpus.options}
        if corpus.generator == "places":
            settings |= {"part": None, "pycountry": version("pycountry")}
        needs = ("runtime", f"voice:{corpus.options['voice']}") if "voice" in corpus.options else ()
        label = f"{name} {language or part}"
        cost = corpus.options.get("sentences", {}).get(part, 0) * (1e12 if needs else 1)
        return Step(
            "generate",
            label,
            "prepare",
            demo.generate,
            settings,
            context=context,
            needs=needs,
            cost=cost,
            disk_bytes=3e7 if needs else 1e6,
        )

    def _from_registry(self, value: DataValue, name: str, kind: str, part: str, language: str | None) -> list[Step]:
        corpus = self.registry[name]
        if corpus.includes:
            members = [
                step for each in corpus.includes for step in self._from_registry(value, each, kind, part, language)
            ]
            if "all" not in corpus.counts:
                return members
            joined = self._selected(members, kind, "train")
            return [replace(joined, label=name, context={"name": name, "published_count": corpus.counts["all"]})]
        if corpus.kind != kind and not (part == "lm" and "lm" in corpus.parts):
            raise OrchestratorError(f"{value.key}: '{name}' holds {corpus.kind} data, and this key takes {kind} data.")
        part = part if part in corpus.parts else "all"
        if part not in corpus.parts:
            raise OrchestratorError(f"{value.key}: '{name}' has only the parts {', '.join(corpus.parts)}.")
        context: dict[str, Any] = {
            "name": name,
            "part": part,
            "note": corpus.note,
            "deviation": corpus.deviation,
            "citation": corpus.citation,
        }
        if corpus.generator:
            return [self._generated(name, corpus, part, language, context)]
        label = " ".join(filter(None, [name, language, part if part != "all" else None]))
        context["published_count"] = corpus.counts.get(language or part)
        settings = {"kind": kind, "language": language, "path": corpus.parts[part], "part": part}
        unpacked = self._unpacked(name, corpus)
        size = unpacked.disk_bytes / (1 if part in ("train", "all") and not language else 20)
        return [
            Step(
                "read",
                label,
                "prepare",
                reading.read,
                settings,
                {"corpus": unpacked},
                context,
                disk_bytes=size,
                cost=size,
            )
        ]

    def _sources(self, values: list[DataValue], kind: str, part: str, language: str | None) -> list[Step]:
        steps = []
        for value in values:
            if self._registered(value):
                steps += self._from_registry(value, value.text, kind, part, language)
            else:
                steps.append(self._from_path(value, kind, part, language))
        return steps

    @staticmethod
    def _selected(sources: list[Step], kind: str, part: str, **how: Any) -> Step:
        name = " + ".join(dict.fromkeys(source.label for source in sources))
        return Step(
            "select",
            f"{name} ({part})" if how else name,
            "prepare",
            splits.select,
            {"kind": kind, "part": part, "held_out": []} | how,
            {f"corpus{index}": source for index, source in enumerate(sources)},
            {"name": name},
            disk_bytes=sum(source.disk_bytes for source in sources) if part == "train" and kind != "speech" else 0,
        )

    def read(self, values: list[DataValue], kind: str, part: str, language: str | None = None) -> Step:
        sources = self._sources(values, kind, part, language)
        return sources[0] if len(sources) == 1 else self._selected(sources, kind, "train")

    def splits(
        self,
        kind: str,
        train: list[DataValue],
        dev: DataSets | None,
        tests: DataSets | None,
        seed: int,
        language: str | None = None,
    ) -> Splits:
        """A part that is not given is the training corpus's own, or else is held out from it."""
        parts = {"dev": dev, "test": tests}
        for part, given in parts.items():
            if not given and self.has_part(train[0], kind, part):
                parts[part] = {"": train[:1]}
        sets = {
            part: {name or part: self.read(values, kind, part, language) for name, values in given.items()}
            for part, given in parts.items()
            if given
        }
        if held_out := [part for part in parts if part not in sets]:
            sources = self._sources(train, kind, "train", language)
            how = {"held_out": held_out, "seed": seed, "at_most": None if kind == "names" else MAX_HELD_OUT}
            sets |= {part: {part: self._selected(sources, kind, part, **how)} for part in ["train", *held_out]}
        else:
            sets["train"] = {"train": self.read(train, kind, "train", language)}
        return Splits(sets["train"]["train"], sets["dev"]["dev"], sets["test"])

    def splits_by_person(self, value: DataValue, seed: int, language: str) -> Splits:
        parts = ("train", "dev", "test")
        own = [part for part in parts if self.has_part(value, "names", part)] or ["train"]
        sources = [step for part in own for step in self._sources([value], "names", part, language)]
        train, dev, test = (self._selected(sources, "names", part, by_person=True, seed=seed) for part in parts)
        return Splits(train, dev, {"test": test})
