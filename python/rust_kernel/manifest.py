"""Reads a manifest. `docs/python.md` says what each field means."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Fields = dict[str, Any]


class Manifest:
    def __init__(self, path: str | Path) -> None:
        self.folder = Path(path).parent
        self.fields: Fields = json.loads(Path(path).read_bytes())
        if self.fields.get("format") != "kernel-runtime" or self.fields.get("version") not in (1, 2):
            raise ValueError(f"{path} is not a kernel-runtime manifest of version 1 or 2")
        self.name: str = self.fields["name"]
        self.arguments = list(self._arguments())

    def _arguments(self) -> Iterator[Fields]:
        """The parameters that a caller gives. A view's lengths and strides come from its tensor."""
        parameters, at = self.fields["parameters"], 0
        while at < len(parameters):
            yield parameters[at]
            at += 1 + 2 * parameters[at].get("rank", 0)

    def check_count(self, args: tuple[object, ...]) -> None:
        if len(args) != len(self.arguments):
            raise TypeError(f"kernel `{self.name}` takes {[argument['name'] for argument in self.arguments]}")
