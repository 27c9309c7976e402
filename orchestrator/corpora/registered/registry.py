"""The corpora that have names: configs/corpora.yaml, and the user's own file over it."""

import os
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from orchestrator.files import plain_name, shipped
from orchestrator.specs.base import Spec, merged, validate
from orchestrator.specs.yaml_files import read_yaml
from orchestrator.text.direction import DEFAULT_NAME_LANGUAGE

OWN_REGISTRY, _SHIPPED_REGISTRY = "ORCHESTRATOR_CORPORA", "configs/corpora.yaml"
Kind = Literal["names", "parallel", "speech", "text"]


class CorpusFile(Spec):
    urls: Annotated[list[str], Field(min_length=1)]  # tried in order
    size: int | None = None
    checksum: Annotated[str, Field(pattern=r"^(sha256|md5):[0-9a-f]+$")] | None = None
    language: str | None = None  # if given, the file is fetched only for that language

    def names(self) -> list[str]:
        return [PurePosixPath(urlsplit(url).path).name for url in self.urls]


class Corpus(Spec):
    kind: Kind
    licence: str
    citation: str
    files: list[CorpusFile] = Field(default_factory=list)
    unpack: list[str] = Field(default_factory=list)  # patterns for the archive members that are needed
    parts: dict[Literal["all", "train", "dev", "test", "lm"], str] = Field(default_factory=dict)
    # Parallel text serves any two of these. Speech is spoken in the first. Names pair each with `paired_with`.
    languages: list[str] = Field(default_factory=list)
    on_request: list[str] = Field(default_factory=list)  # languages of names that a run takes only when it lists them
    paired_with: str = DEFAULT_NAME_LANGUAGE
    any_pair: bool = False  # whether the names are one table, whose columns can be paired at will
    counts: dict[str, int] = Field(default_factory=dict)  # published, by part or language
    deviation: str | None = None
    advice: str | None = None  # shown when the download fails
    includes: list[str] = Field(default_factory=list)
    generator: Literal["places", "phrasebook", "spoken-phrasebook"] | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    note: str | None = None  # shown with every result made from this corpus

    def name_languages(self, fixed: str = DEFAULT_NAME_LANGUAGE, on_request: bool = False) -> list[str]:
        """The languages whose names are paired with those in `fixed`."""
        listed = self.languages + self.on_request
        offered = listed if on_request else self.languages
        if fixed == self.paired_with:
            return offered
        if fixed not in listed:
            return []
        return [self.paired_with, *(code for code in offered if self.any_pair and code != fixed)]

    def lists_file_in(self, language: str) -> bool:
        """Whether it has a file such as train.es, which shows before unpacking that its text is in no table."""
        names = [*self.unpack, *(name for file in self.files for name in file.names())]
        return any(f".{language}" in PurePosixPath(name).suffixes for name in names)

    def narrowed_to(self, languages: Collection[str]) -> "Corpus":
        """This corpus without the files that only other languages need."""
        files = [file for file in self.files if file.language is None or file.language in languages]
        return self.model_copy(update={"files": files})


def is_shipped(name: str) -> bool:
    return name in read_yaml(shipped(_SHIPPED_REGISTRY))


def load_registry() -> dict[str, Corpus]:
    entries, where = read_yaml(shipped(_SHIPPED_REGISTRY)), _SHIPPED_REGISTRY
    if own := os.environ.get(OWN_REGISTRY):
        entries, where = merged(entries, read_yaml(Path(own))), own
    return {
        plain_name(name, f"{where}: the corpus name"): validate(Corpus, entry, f"{where}: {name}")
        for name, entry in entries.items()
    }
