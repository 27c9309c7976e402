"""The directions of a recipe: one, or several where `source` or `target` is a list or names have several languages."""

import re
from itertools import product

from orchestrator.errors import OrchestratorError
from orchestrator.specs.layers import Layer
from orchestrator.specs.tasks import TaskRules
from orchestrator.text.direction import ANY_LANGUAGE, Direction

LISTED = Direction("{source}", "{target}")  # in a direction or a path, these stand for each language of a list
Directions = dict[str | None, Direction]  # by the prefix that systems get in each, as in uk/lstm; None for a single one
_LANGUAGE_CODE = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,34}")


def _checked(code: str, where: str) -> str:
    if not _LANGUAGE_CODE.fullmatch(code):
        raise OrchestratorError(f"{where}: '{code}' is no language code. Use one such as fr, aym or pt-BR.")
    return code


def directed(direction: Direction, source: str | None, target: str | None, where: str) -> Direction:
    """A direction after the keys `source` and `target`. For names, the side that is not set ranges."""
    for code in filter(None, (source, target)):
        _checked(code, where)
    if ANY_LANGUAGE not in direction or not (source or target):
        return Direction(source or direction.source, target or direction.target)
    if source and target:
        raise OrchestratorError(
            f"{where}: names take 'source' or 'target', not both. The other side ranges over 'languages', "
            f"as in source={source} and languages=[{target}]."
        )
    return Direction(source or ANY_LANGUAGE, target or ANY_LANGUAGE)


def as_stored(direction: Direction) -> Direction:
    """Results have one sign for any side that ranges."""
    return Direction(*(ANY_LANGUAGE if side in LISTED else side for side in direction))


def recipe_directions(layers: list[Layer], task: TaskRules) -> tuple[Direction, Directions]:
    """The recipe's direction, in which a side may range, and each that it stands for."""
    direction, lists = task.direction, {}
    for layer in layers:
        for side, sign in LISTED._asdict().items():
            if isinstance(codes := getattr(layer.values, side), list):
                if not task.takes_lists:
                    raise OrchestratorError(
                        f"{layer.place(side)}: '{side}' takes a list only in a translation recipe. "
                        "For names, list the languages under 'languages'."
                    )
                lists[sign] = [_checked(code, layer.place(side)) for code in codes]
                direction = direction._replace(**{side: sign})
        single = (each if isinstance(each, str) else None for each in (layer.values.source, layer.values.target))
        direction = directed(direction, next(single), next(single), layer.where)
    if not task.takes_lists:
        return direction, {None: direction}
    directions: Directions = {}
    for source, target in product(*(lists.get(side, [side]) for side in direction)):
        prefix = "-".join(code for code, side in zip((source, target), direction, strict=True) if side in LISTED)
        if source != target:
            directions[prefix or None] = Direction(source, target)
    if not directions:
        raise OrchestratorError(f"'source' and 'target' are both '{source}'. Set the other one too.")
    return direction, directions
