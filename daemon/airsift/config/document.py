"""YAML as text with line numbers.

`yaml.safe_load` would turn the serial `00000010` into 8 and the station `NO` into False, and let
a repeated key win silently. So we take the composed nodes, and leave all typing to the schema.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

import yaml

from airsift.errors import InputError
from airsift.user_files import read_small_file

_MAX_VALUES = 100_000  # after aliases are expanded


@dataclass(frozen=True)
class Place:
    file: Path
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Text(str):
    """A key or value, which knows where it was written."""

    place: Place

    @classmethod
    def at(cls, text: str, place: Place) -> Self:
        placed = cls(text)
        placed.place = place
        return placed


Tree: TypeAlias = "Text | list[Tree] | dict[Text, Tree] | None"


def read_document(path: Path) -> dict[Text, Tree]:
    data = read_small_file(path, "a config", max_mb=1)
    try:
        # What is pasted from a web page has no-break spaces, which YAML would take for letters.
        text = yaml.reader.Reader(data).buffer[:-1].replace("\N{NO-BREAK SPACE}", " ")
        node = yaml.compose(text, yaml.SafeLoader)
        tree = _Converter(path)(node) if node else None
    except yaml.MarkedYAMLError as error:
        raise InputError(_explain(error, path)) from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}:1: nested without end. Remove the alias to itself") from None
    if isinstance(tree, Text | list):
        raise InputError(f"{path}:1: expected lines of `key: value`, with a space after the colon")
    return tree or {}


def _explain(error: yaml.MarkedYAMLError, path: Path) -> str:
    problem = error.problem or ""
    unfinished = "could not find expected" in problem or "stream" in problem
    mark = (unfinished and error.context_mark) or error.problem_mark
    place = Place(path, mark.line + 1 if mark else 1)
    if r"'\t'" in problem:
        return f"{place}: a tab, which YAML does not allow. Use spaces"
    return (
        f"{place}: not valid YAML ({problem}). Check the indentation and the space after each "
        "colon, and put quotes around text that holds punctuation"
    )


class _Converter:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = 0

    def __call__(self, node: yaml.Node) -> Tree:
        self._values += 1
        if self._values > _MAX_VALUES:
            raise InputError(f"{self._place(node)}: over {_MAX_VALUES} values. Use fewer aliases")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node)
        if isinstance(node, yaml.SequenceNode):
            return [self(item) for item in node.value]
        return None if node.tag.endswith(":null") else Text.at(node.value, self._place(node))

    def _mapping(self, node: yaml.MappingNode) -> dict[Text, Tree]:
        mapping: dict[Text, Tree] = {}
        merged: dict[Text, Tree] = {}
        for key_node, value_node in node.value:
            place, value = self._place(key_node), self(value_node)
            if not isinstance(key_node, yaml.ScalarNode):
                raise InputError(f"{place}: a key must be plain text. Put quotes around it")
            if key_node.tag.endswith(":merge") and isinstance(value, dict):
                merged |= value
            else:
                add_key(mapping, Text.at(key_node.value, place), value)
        return mapping | {key: value for key, value in merged.items() if key not in mapping}

    def _place(self, node: yaml.Node) -> Place:
        return Place(self._path, node.start_mark.line + 1)


def add_key(mapping: dict[Text, Tree], key: Text, value: Tree) -> None:
    if key in mapping:
        first = next(other for other in mapping if other == key)
        raise InputError(f"{key.place}: '{key}' is repeated from {first.place}. Remove one")
    mapping[key] = value
