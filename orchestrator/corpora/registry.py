"""The corpora that have names: configs/corpora.yaml, and the user's own file over it."""

import os
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from orchestrator.files import plain_name, shipped
from orchestrator.specs.base import Spec, merged, validate
from orchestrator.specs.yaml_files import read_yaml

OWN_REGISTRY = "ORCHESTRATOR_CORPORA"
Kind = Literal["names", "parallel", "speech", "text"]


class CorpusFile(Spec):
    urls: Annotated[list[str], Field(min_length=1)]  # tried in order
    size: int | None = None
    checksum: Annotated[str, Field(pattern=r"^(sha256|md5):[0-9a-f]+$")] | None = None

    def names(self) -> list[str]:
        return [PurePosixPath(urlsplit(url).path).name for url in self.urls]


class Corpus(Spec):
    kind: Kind
    licence: str
    citation: str
    files: list[CorpusFile] = Field(default_factory=list)
    unpack: list[str] = Field(default_factory=list)  # patterns for the archive members that are needed
    parts: dict[Literal["all", "train", "dev", "test", "lm"], str] = Field(default_factory=dict)
    languages: list[str] = Field(default_factory=list)
    counts: dict[str, int] = Field(default_factory=dict)  # published, by part or language
    deviation: str | None = None
    advice: str | None = None  # shown when the download fails
    includes: list[str] = Field(default_factory=list)
    generator: Literal["places", "phrasebook", "spoken-phrasebook"] | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    note: str | None = None  # shown with every result made from this corpus


def load_registry() -> dict[str, Corpus]:
    entries, where = read_yaml(shipped("configs/corpora.yaml")), "configs/corpora.yaml"
    if own := os.environ.get(OWN_REGISTRY):
        entries, where = merged(entries, read_yaml(Path(own))), own
    return {
        plain_name(name, f"{where}: the corpus name"): validate(Corpus, entry, f"{where}: {name}")
        for name, entry in entries.items()
    }
