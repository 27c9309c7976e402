"""YAML as people mean it: `no` and `1_2_2_1_1` are text, `1e-3` is a number, a repeated key is an error."""

import re
from collections.abc import Sequence
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from orchestrator.errors import OrchestratorError

MAX_BYTES = 256_000
MAX_VALUES = 100_000
MAX_DEPTH = 30


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,30})",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def _check(root: yaml.Node, where: str) -> None:
    """Walk the document as its aliases expand it, before anything is built."""
    pending, seen = [(root, 0)], 0
    while pending:
        node, depth = pending.pop()
        seen += 1
        if seen > MAX_VALUES or depth > MAX_DEPTH:
            raise OrchestratorError(
                f"{where}: with its aliases expanded, it passes the limit of {MAX_VALUES:,} values "
                f"or {MAX_DEPTH} levels. Write the settings out."
            )
        if isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            lines: dict[str, int] = {}
            for key, value in node.value:
                line = key.start_mark.line + 1
                if not isinstance(key, yaml.ScalarNode):
                    raise OrchestratorError(f"{where}, line {line}: a key must be a plain word.")
                if key.value in lines:
                    raise OrchestratorError(
                        f"{where}, line {line}: duplicate key '{key.value}', first given on line "
                        f"{lines[key.value]}. Keep one."
                    )
                lines[key.value] = line
                if key.value != "<<":
                    key.tag = "tag:yaml.org,2002:str"
                pending.append((value, depth + 1))


def parse_yaml(text: str, where: str) -> Any:
    return deepcopy(_parsed(text, where))


@lru_cache(maxsize=64)  # a model file is read once for each system and language
def _parsed(text: str, where: str) -> Any:
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        _check(root, where)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        tab = "'\\t'" in str(error.problem)
        cause = "YAML allows no tab here. Use spaces" if tab else f"not valid YAML: {error.problem}"
        raise OrchestratorError(f"{where}, line {line}: {cause}.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise OrchestratorError(f"{where}: not valid YAML: {str(error).splitlines()[0]}.") from None
    except RecursionError:
        raise OrchestratorError(f"{where}: nested past the limit of {MAX_DEPTH} levels.") from None


def read_yaml(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise OrchestratorError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes for settings.")
    try:
        value = parse_yaml(raw.decode("utf-8-sig"), str(path))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise OrchestratorError(f"{path}, line {line}: not UTF-8. Save the file as UTF-8.") from None
    if not isinstance(value, dict):
        raise OrchestratorError(f"{path}: expected lines of the form 'key: value'.")
    return value


def line_of(path: Path, keys: Sequence[str]) -> int | None:
    """The line of a nested key in a file that read_yaml took, or that of as much of the key as the file has."""
    node, line = yaml.compose(path.read_bytes(), _Loader), None
    for key in keys:
        entries = node.value if isinstance(node, yaml.MappingNode) else []
        if not (found := [entry for entry in entries if entry[0].value == key]):
            break
        line, node = found[0][0].start_mark.line + 1, found[0][1]
    return line


def dump_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False, allow_unicode=True)
