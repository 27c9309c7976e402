"""XML, read within bounds. Tags lose their prefixes."""

from collections import ChainMap
from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import MAX_LINE_BYTES

_MAX_DEPTH = 100
_BLOCK = 1 << 16


class Unit(NamedTuple):
    line: int
    element: Element
    around: Mapping[str, str]  # the attributes of the elements that it is in
    parent: str


def _parser(name: str) -> expat.XMLParserType:
    """It refuses entities of the file's own, so that nothing expands and no other file is read."""

    def refuse_declared(*_: object) -> None:
        raise OrchestratorError(f"{name}: declares XML entities, and the limit is none. Write their text out.")

    def refuse_unknown(entity: str, _: object) -> None:
        raise OrchestratorError(f"{name}, line {parser.CurrentLineNumber}: &{entity}; is not defined. Write it out.")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler, parser.SkippedEntityHandler = refuse_declared, refuse_unknown
    parser.buffer_text = parser.specified_attributes = True  # a default attribute would expand like an entity
    return parser


def units(content: Any, name: str, root: str, tags: Container[str]) -> Iterator[Unit]:
    """Each element with one of the tags, as it is read from the binary stream. Nothing else is kept in memory."""
    parser = _parser(name)
    around: list[dict[str, str]] = []
    open_tags, done = [""], list[Unit]()
    unit: TreeBuilder | None = None
    unit_line = unit_depth = last_end = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal unit, unit_line, unit_depth
        tag = tag.rpartition(":")[2]
        if not around and tag != root:
            raise OrchestratorError(f"{name}: this XML starts with <{tag}>, where <{root}> is expected.")
        if len(around) > _MAX_DEPTH:
            raise OrchestratorError(f"{name}: its elements are nested deeper than the limit of {_MAX_DEPTH}.")
        if unit is None and tag in tags:
            unit, unit_line, unit_depth = TreeBuilder(), parser.CurrentLineNumber, len(around)
        if unit:
            unit.start(tag, attributes)
        around.append(attributes)
        open_tags.append(tag)

    def end(_: str) -> None:
        nonlocal unit, last_end
        around.pop()
        tag = open_tags.pop()
        if unit:
            unit.end(tag)
            if len(around) > unit_depth:
                return
            done.append(Unit(unit_line, unit.close(), ChainMap(*reversed(around)), open_tags[-1]))
        unit, last_end = None, size

    def text(data: str) -> None:
        nonlocal last_end
        if unit:
            unit.data(data)
        else:  # such as a whole document embedded in an XLIFF header
            last_end = size

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    size, block = 0, b"start"
    while block:
        block = content.read(_BLOCK)
        size += len(block)
        try:
            parser.Parse(block, not block)
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise OrchestratorError(f"{name}: cut off, or not well-formed XML ({error}).") from None
        if size - last_end > MAX_LINE_BYTES:
            raise OrchestratorError(
                f"{name}, line {parser.CurrentLineNumber}: an entry is longer than the limit of "
                f"{MAX_LINE_BYTES:,} bytes."
            )
        yield from done
        done.clear()
