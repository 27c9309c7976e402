"""How the report names metrics, languages and findings. In a sentence, backticks mark a system's name."""

from collections.abc import Iterable, Sequence

from orchestrator.scoring.table import METRICS
from orchestrator.text.direction import ANY_LANGUAGE, Direction
from orchestrator.text.languages import language_name


def metric_name(metric: str) -> str:
    """The name as it reads inside a sentence."""
    return METRICS[metric].title if metric in METRICS else metric


def metric_heading(metric: str) -> str:
    name = metric_name(metric)
    return sentence_case(name) if name.partition(" ")[0].islower() else name


def spelled_out(metrics: Iterable[str]) -> list[str]:
    """A sentence for each of these metrics that has an abbreviation for its name."""
    found = dict.fromkeys(METRICS[METRICS[name].variant_of or name] for name in metrics if name in METRICS)
    return [f"{metric.title} is the {metric.meaning}." for metric in found if metric.meaning]


def language_label(code: str) -> str:
    name = language_name(code)
    return code if name == code else f"{name} ({code})"


def _side(code: str) -> str:
    if code == ANY_LANGUAGE:
        return "several languages"
    return language_name(code) if code.isalpha() else language_label(code)  # the name leaves out a script or a region


def direction_name(direction: Direction) -> str:
    """As in "Spanish into Aymara". A recognizer's is its one language."""
    source, target = map(_side, direction)
    return source if direction.source == direction.target else f"{source} into {target}"


def group_label(language: str | None, direction: Direction) -> str:
    """In a run of several directions, the language that tells this one from the others, if one does."""
    return language_label(language) if language and language in direction else sentence_case(direction_name(direction))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(items: Sequence[str], most: int = 4) -> str:
    """As in "a, b and c", or "a, b, c and 4 more"."""
    shown = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def names(systems: Sequence[str]) -> str:
    return listed([f"`{name}`" for name in systems])


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
