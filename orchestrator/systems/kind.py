"""What every kind of system can do, and the records that planners and kinds hand each other."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, NamedTuple, Protocol, TypeVar

from orchestrator.engine.step import Step
from orchestrator.engine.store import Store
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.specs.own_data import USUAL_TEMPERATURE
from orchestrator.specs.routes import Medium, Purpose, Route, route_between
from orchestrator.specs.systems import Finetune, SystemSpec
from orchestrator.toolkits.decoding.line_translator import LineTranslator

if TYPE_CHECKING:
    from orchestrator.inference.speech.recognizer import Recognizer

S = TypeVar("S", bound=SystemSpec)
T = TypeVar("T")
Seed = int | None  # None where nothing is drawn at random
Engine = Literal["ctranslate2", "opennmt", "espnet"]
Configs = dict[str, dict[str, Any]]  # a toolkit's config files, by stem


class LeftOut(Exception):
    """A system cannot take part, through no mistake of the user's. The message says why."""


@dataclass(frozen=True)
class DataPart:
    """One corpus in a training. name is the input's name in the step that reads it."""

    name: str
    corpus: Step
    route: Route
    weight: float = 1.0
    synthetic: bool = False
    marked: bool = False  # its sources carry the token for synthetic text
    mixed_in: bool = False  # the parent's data


@dataclass(frozen=True)
class TrainingData:
    train: list[DataPart]
    dev: list[DataPart]
    mix: float = 0.0  # the pairs of the parts that are mixed in, for each pair of the others
    temperature: float = USUAL_TEMPERATURE  # by which several directions are balanced

    @property
    def routes(self) -> tuple[Route, ...]:
        return tuple(dict.fromkeys(part.route for part in self.train))


@dataclass(frozen=True)
class Model:
    """One system with one seed, ready to decode."""

    spec: Any
    steps: dict[str, Step]  # by role, such as "model" and "lm": the folders that a decoding finds under those names
    routes: tuple[Route, ...]
    vocabulary: Step | None = None  # the step whose token ids it uses
    data: Sequence[DataPart] = ()  # what it was trained on, if that is at hand

    def route_for(self, wanted: Route) -> Route | None:
        return route_between(self.routes, wanted)


def with_seed(models: dict[Seed, T], seed: Seed) -> T:
    """The model of that seed or, for a system that has no such, its first."""
    return models.get(seed) or next(iter(models.values()))


@dataclass(frozen=True)
class Demands:
    """What a model's decoding steps need. The fields are those of Step."""

    needs: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    context: dict[str, Any] = field(default_factory=dict)
    gpu_gb: float = 0.0


class Output(NamedTuple):
    """A corpus that a step leaves: in its folder, or in the subfolder of that name."""

    step: Step
    subfolder: str = ""


class Setup(Protocol):
    """What a kind may ask while one of its systems is planned."""

    name: str
    route: Route  # of a joint model, a side ranges
    routes: tuple[Route, ...]  # those in which it is scored: several for a joint model
    seeds: list[int]

    def label(self, seed: Seed, name: str | None = None) -> str:
        """The name of this system's steps, or of those of a system that it plans along."""

    def refusal(self, cause: str) -> OrchestratorError:
        """An error that names the system and its line in the recipe."""

    def keep(self, training: Step, owner: str | None = None) -> Step:
        """The training, or an earlier release's that stands for it. `owner` is a system that this one plans along."""

    def training_data(self, parent: Model | None = None, mix: float = 0.0) -> TrainingData:
        """Its own data or the recipe's, with the dev sets that choose the checkpoint.

        A fine-tuning gets the parent's tags and, if `mix` is above 0, the parent's data too.
        """

    def scored_sets(self) -> dict[str, Step]:
        """The dev and test sets, by name."""

    def read_text(self, key: str, path: str) -> Step:
        """The lines of a file that the system's setting `key` names."""

    def models_of(self, system: str, key: str) -> dict[Seed, Model]:
        """The models of the system that the setting `key` names."""

    def language_model(self) -> tuple[str, Any] | None:
        """The name and the spec of the recipe's language model."""

    def lm_text(self) -> Step:
        """The text that a language model learns from."""


@dataclass(frozen=True)
class ModelPlace:
    """Where a model is opened: in a step's folder or in an exported one. Both have a subfolder for each role."""

    folder: Path
    text_folder: Path
    threads: int
    gpus: int
    job: Job | None = None
    compute_type: str = "default"


class Kind(Generic[S]):
    """One kind of system. A kind overrides what it can do."""

    spec: type[S]
    purposes: ClassVar[tuple[Purpose, ...]]  # of the routes that it can serve
    # What it gives for any input: text, or only probabilities for a recognizer, or nothing since its text is fixed.
    gives: ClassVar[Literal["text", "probabilities", "nothing"]] = "text"
    started_by: ClassVar[str | None] = None  # its own key that brings such a system in, without a model file
    placement_keys: ClassVar[tuple[str, ...]] = ("max_gpus",)  # change no output, and so are in no decoding's hash
    decoding_keys: ClassVar[tuple[str, ...]] = ("decoding",)  # may change without training
    fixed_keys: ClassVar[tuple[str, ...]] = ()  # a fine-tuning has them from its parent
    compute_type: ClassVar[Literal["float32", "int8"]] = "float32"  # of an export, unless --int8 is given
    hub_families: ClassVar[tuple[str, ...]] = ()  # the hub's model types that it runs, named by the key `hub_id`

    @property
    def takes(self) -> Medium:
        return self.purposes[0].takes

    def for_route(self, spec: S, route: Route) -> S:
        """The spec with the defaults that follow from the system's route."""
        return spec

    def models(self, spec: S, setup: Setup) -> dict[Seed, Model]:
        """Plan the system's trainings, if it has any. For a hub model with `finetune`, this gives the parent."""
        raise NotImplementedError

    def tuned(self, spec: S, setup: Setup, parent: Model, seed: int) -> Model:
        """Plan the parent's further training."""
        raise setup.refusal(f"a system of the kind {spec.type} cannot be fine-tuned.")

    def finetune(self, spec: S) -> Finetune | None:
        return getattr(spec, "finetune", None)

    def is_multilingual(self, spec: S) -> bool:
        """Of names: whether one model serves every language."""
        return bool(getattr(spec, "multilingual", False))

    def warnings(self, spec: S) -> list[str]:
        """What to say before anything runs."""
        return []

    def configs(self, spec: S, seed: int, with_lm: bool) -> Configs:
        """What `render` writes."""
        return {}

    def can_decode(self, model: Model, route: Route) -> bool:
        """Whether a fine-tuning's parent works along this route as it is, so that the two can be compared."""
        return True

    def demands(self, model: Model) -> Demands:
        return Demands()

    def recipient(self, spec: S) -> str | None:
        """The host that its input is sent to, if any. It then gets each line as it is, and is not timed."""
        return None

    def requests(
        self, spec: S, store: Store, route: Route, lines: set[str], temperature: float | None
    ) -> set[Hashable]:
        """For a dry run, what the recipient would be asked about these lines. temperature is that of a sampling."""
        raise NotImplementedError

    def fixed_outputs(self, model: Model) -> dict[str, Output]:
        """For a kind that gives nothing for new input: its output, by set."""
        raise NotImplementedError

    def length_penalties(self, spec: S) -> list[float]:
        """With several, the best on dev is used."""
        return [0.0]

    def target_style(self, spec: S) -> str | None:
        """The normalizer style of its output, which the references get too. None is the route's usual one."""
        return None

    def open_translator(self, spec: S, place: ModelPlace) -> Callable[[Route], LineTranslator]:
        """Load a model that takes text. The result gives the translator for each of its routes."""
        raise NotImplementedError

    def open_clip_recognizer(self, spec: S, place: ModelPlace, route: Route) -> Callable[[str], str]:
        """Load a model that takes speech. The result gives the text of a clip's file, in the route's target."""
        raise NotImplementedError

    def open_recognizer(self, spec: S, place: ModelPlace, source: str | None, target: str | None) -> "Recognizer":
        """Load a model that takes speech, for whole recordings. Only a hub model can be told no languages."""
        raise NotImplementedError

    def has_weights(self, spec: S) -> bool:
        """Whether there is a model of its own to export."""
        return False

    def for_export(self, spec: S) -> S:
        """The spec as the exported folder holds it."""
        return spec

    def export_obstacle(self, spec: S) -> str | None:
        """Why a folder may not hold this model."""
        return None

    def check_export(self, folder: Path) -> None:
        """Refuse an exported folder that could run code."""

    def exported_files(self, spec: S, roles: dict[str, Path]) -> dict[str, Path]:
        """The files of an exported folder, by their names there."""
        raise NotImplementedError

    def card_notes(self, spec: S) -> list[str]:
        """What the card of an export says beyond the usual."""
        return []

    def engine(self, spec: S) -> Engine:
        """The program that runs the exported model."""
        raise NotImplementedError
