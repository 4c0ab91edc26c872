"""From a config file and its `stations/` folder to a `Config`, or to one message."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from airsift.archive.layout import comparable
from airsift.config.document import Place, Text, Tree, add_key, read_document
from airsift.config.fields import UnknownKeyError
from airsift.config.schema import Config
from airsift.errors import InputError

Keys = Sequence[str | int]


@dataclass(frozen=True)
class ConfigFile:
    """A config as it was written."""

    path: Path
    tree: dict[Text, Tree]

    @classmethod
    def read(cls, path: Path) -> "ConfigFile":
        tree = read_document(path)
        key = Text.at("stations", Place(path, 1))
        stations = tree[key] = tree.get(key) or {}
        if isinstance(stations, dict):
            for file in sorted(path.parent.glob("stations/[!.]*")):
                if file.suffix.lower() in (".yaml", ".yml"):
                    add_key(stations, Text.at(file.stem, Place(file, 1)), read_document(file))
            _refuse_lookalikes(stations)
        return cls(path, tree)

    def validate(self) -> Config:
        try:
            return Config.model_validate(self.tree)
        except ValidationError as error:
            raise self.error(*_explain(error.errors()[0])) from None

    def error(self, keys: Keys, message: str) -> InputError:
        """An error at the deepest of `keys` that the user wrote."""
        place, names = Place(self.path, 1), []
        node: Tree = self.tree
        for wanted in keys:
            if isinstance(node, dict) and (key := next((k for k in node if k == wanted), None)):
                place, node = key.place, node[key]
                names.append(key)
        return InputError(": ".join(filter(None, [str(place), ".".join(names), message])))


def load_config(path: Path) -> Config:
    return ConfigFile.read(path).validate()


def _refuse_lookalikes(stations: dict[Text, Tree]) -> None:
    """Some disks ignore case and how accents are composed: such names would share a folder."""
    seen: dict[str, Text] = {}
    for name in stations:
        other = seen.setdefault(comparable(name), name)
        if other is not name:
            raise InputError(
                f"{name.place}: '{name}' is too like '{other}' at {other.place}. Rename one"
            )


def _explain(error: ErrorDetails) -> tuple[Keys, str]:
    keys, context = error["loc"], error.get("ctx", {})
    match error["type"], context.get("error"):
        case _, UnknownKeyError() as cause:
            return [*keys, cause.key], str(cause)
        case "value_error", cause:
            return keys, str(cause)
        case "missing", _:
            return keys, f"'{keys[-1]}' is missing. Add it"
        case "literal_error", _:
            return keys, f"'{error['input']}' is not a choice. Write {context['expected']}"
        case "bool_parsing" | "bool_type", _:
            return keys, f"'{error['input']}' is not a choice. Write true or false"
        case "model_type" | "dict_type", _:
            return keys, "expected keys below this one. Write each as an indented `key: value`"
        case _:
            return keys, error["msg"]
