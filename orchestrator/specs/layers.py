"""The layers of a recipe, in the order in which they override one another."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import shipped
from orchestrator.specs.base import Spec, nested, validate
from orchestrator.specs.published import PublishedFigure
from orchestrator.specs.yaml_files import line_of, parse_yaml, read_yaml

PROFILES = ("demo", "small", "thesis")
TaskName = Literal["translit", "translation", "speech-cascade"]
Languages = str | Annotated[list[str], Field(min_length=1)]
Seed = Annotated[int, Field(ge=1, lt=2**31)]  # below 1, OpenNMT-py seeds nothing


class Overrides(Spec):
    """What any layer may say."""

    seeds: Annotated[list[Seed], Field(min_length=1)] | None = Field(
        default=None, description="Every system is trained once with each seed. Without the key, the seed is 1."
    )
    split_seed: int | None = Field(
        default=None, description="The seed of the held-out dev and test sets. Without the key, it is 1."
    )
    source: Languages | None = Field(
        default=None,
        description="The code of the language that goes in, or is spoken. For translation, it may be a list.",
    )
    target: Languages | None = Field(
        default=None, description="The code of the language that comes out. For translation, it may be a list."
    )
    choose_by: str | None = Field(
        default=None, description="The metric by which sweeps and `best_of` choose on dev. By default BLEU, NED or WER."
    )
    metrics: list[str] | str | None = Field(
        default=None, description="Metrics to report beside the usual ones, such as `ter`."
    )
    comet_model: str | None = Field(
        default=None, description="The hub id or the folder of COMET's model, if not `Unbabel/wmt22-comet-da`."
    )
    tokenize: str | None = Field(
        default=None,
        description="BLEU's tokenizer, if not the language's own. `none` is for text that is already tokenized.",
    )
    languages: list[str] | str | None = Field(
        default=None, description="The languages of names. Without the key, all that the data holds are taken."
    )
    clean_names: bool | None = Field(
        default=None,
        description='Turn "Surname, Given" round, drop brackets and one-sided middle names, and remove pairs whose '
        "consonants disagree. It also keeps each person in one part of the split, and adds the metric "
        "`ned_lc`.",
    )
    replacements: dict[str, dict[Annotated[str, Field(min_length=1)], str]] = Field(
        default_factory=dict,
        description="For each language, text to replace in the training data of translators, and what replaces it. "
        "Dev and test sets stay as they are.",
    )
    spell_like_dev: bool | None = Field(
        default=None,
        description="Make the replacements by which the training text writes its punctuation as the dev set does.",
    )
    keep_overlap: bool | None = Field(
        default=None, description="Keep training data that also occurs in a dev or test set. Such scores are marked."
    )
    published: list[PublishedFigure] | None = Field(
        default=None, description="Other people's scores on the same data, for the report to show beside yours."
    )
    data: dict[str, Any] = Field(default_factory=dict, description="The corpora, each as a path or a registered name.")
    all: dict[str, Any] = Field(default_factory=dict, description="Settings for every system that has the key.")
    systems: dict[str, dict[str, Any] | None] = Field(
        default_factory=dict,
        description="The systems, by name. A known name or a pattern changes systems, and `null` removes them.",
    )
    notes: list[str] = Field(default_factory=list, description="Sentences to print under the run's tables.")


class RecipeFile(Overrides):
    format: Literal[1] = Field(default=1, description="The version of the recipe format.")
    extends: str | None = Field(default=None, description="The shipped recipe, or the file, that this one builds on.")
    task: TaskName | None = Field(
        default=None, description="In place of `extends`, start this task with no systems and no profile."
    )
    profiles: dict[Literal["demo", "small", "thesis"], Overrides] = Field(
        default_factory=dict, description="For each profile, keys of a recipe that hold under that profile alone."
    )


@dataclass(frozen=True)
class Layer:
    where: str
    folder: Path | None  # relative paths start here; None in shipped files, which name only corpora
    values: Overrides
    file: Path | None = None  # a user's recipe
    section: tuple[str, ...] = ()  # the keys that lead to these values in the file

    def place(self, *keys: str) -> str:
        """Where the user wrote a key, with its line if it is in a file."""
        line = line_of(self.file, (*self.section, *keys)) if self.file else None
        return f"{self.where}, line {line}" if line else self.where


def builtin_recipes() -> list[str]:
    return sorted(path.stem for path in shipped("recipes").glob("*.yaml"))


def recipe_layers(recipe: str, profile: str, folder: Path = Path(), chain: tuple[Path, ...] = ()) -> list[Layer]:
    """A recipe's ancestors, then the recipe, each followed by its own part of the profile."""
    builtin = recipe in builtin_recipes()
    path = shipped(f"recipes/{recipe}.yaml") if builtin else folder / Path(recipe).expanduser()
    if not path.is_file():
        raise OrchestratorError(
            f"'{recipe}' is neither a built-in recipe nor a file. {suggest(recipe, builtin_recipes())}"
        )
    if path.resolve() in chain:
        raise OrchestratorError(f"{path}: 'extends' leads back to this file.")
    file = validate(RecipeFile, read_yaml(path), str(path))
    if not (file.extends or file.task):
        raise OrchestratorError(f"{path}: say what it is, with 'extends: translit' or 'task: translation'.")
    layers = recipe_layers(file.extends, profile, path.parent, (*chain, path.resolve())) if file.extends else []
    if builtin:
        resized = read_yaml(shipped(f"configs/profiles/{profile}.yaml"))[recipe]
        where = f"profile {profile}"
        return [
            *layers,
            Layer(f"recipe {recipe}", None, file),
            Layer(where, None, validate(Overrides, resized, where)),
        ]
    sections: dict[tuple[str, ...], Overrides] = {(): file}
    sections |= {("profiles", name): values for name, values in file.profiles.items() if name == profile}
    return layers + [Layer(str(path), path.parent, values, path, section) for section, values in sections.items()]


def setting_layer(setting: str) -> Layer:
    """One --set KEY=VALUE."""
    key, equals, text = setting.partition("=")
    where = f"--set {key}"
    if not (equals and all(key.split("."))):
        raise OrchestratorError(f"--set {setting}: expected KEY=VALUE, such as systems.lstm.dropout=0.2.")
    # A path stays a path, whatever YAML would make of its quotes, colons or "#".
    is_path = key.startswith("data.") and text[:1] not in ("", "[", "{") and "/" in text
    is_pattern = text.startswith(("{source}", "{target}"))
    value = text if is_pattern or (is_path and _parent_exists(text)) else parse_yaml(text, where)
    return Layer(where, Path(), validate(Overrides, nested({key.strip(): value}), where))


def _parent_exists(path: str) -> bool:
    return Path(path).expanduser().parent.is_dir()
