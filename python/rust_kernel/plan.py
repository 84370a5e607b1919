"""A launch that is ready for the driver, but for its addresses and its floats.

Checking arguments and choosing a module take tens of microseconds in Python. The result serves every launch with the same
grid, layouts, alignments and integers.
"""

import ctypes
import itertools
from typing import Any

from .arguments import ABSENT, FLOATS, Slice, Value
from .manifest import Fields
from .tile_maps import TileMap


class Plan:
    def __init__(
        self, parameters: list[Fields], values: list[Value], maps: list[tuple[int, TileMap]]
    ) -> None:
        """Each of `maps` comes after the position of its slice."""
        self.cells: list[Any] = []
        self.floats: list[Any] = []
        self.addresses: list[ctypes.c_uint64] = []
        self.maps: list[tuple[int, TileMap]] = []
        spans = []
        for at, (parameter, value) in enumerate(zip(parameters, values)):
            if isinstance(value, Slice):
                self.cells += [ctypes.c_uint64(value.address), ctypes.c_uint64(value.length)]
                if value.length != ABSENT:
                    own = len(self.addresses)
                    self.addresses.append(self.cells[-2])
                    self.maps += [(own, made) for of, made in maps if of == at and made.is_valid]
                    spans += [(own, value.length * parameter["size"], parameter)] if value.length else []
            elif value is None:
                self.cells.append(FLOATS[parameter["type"]]())
                self.floats.append(self.cells[-1])
            else:
                self.cells.append(ctypes.create_string_buffer(value))
        self.rivals = [
            (*a, *b) for a, b in itertools.combinations(spans, 2) if a[2]["mutable"] or b[2]["mutable"]
        ]
        self.checked: list[int] | None = None
        self.record = ctypes.c_uint64()
        self.cells.append(self.record)
        self.descriptors = [made for _, made in maps]
        # The arguments of the driver's call. There are none if the grid is empty.
        self.call: tuple[object, ...] = ()

    def pointers(self, reciprocals: bytes, shared_bytes: int) -> Any:
        """The entry's parameters, of which the driver reads as many as the entry has."""
        valid = sum(made.is_valid << bit for bit, made in enumerate(self.descriptors))
        self.last: list[Any] = [ctypes.c_uint32(valid)] if self.descriptors else []
        self.last.append(
            ctypes.create_string_buffer(reciprocals, 64) if reciprocals else ctypes.c_uint32(shared_bytes)
        )
        pointers: list[Any] = [
            *map(ctypes.addressof, self.cells),
            *(made.pointer for made in self.descriptors),
        ]
        pointers += map(ctypes.addressof, self.last)
        return (ctypes.c_void_p * len(pointers))(*pointers)

    def move_to(self, addresses: list[int]) -> None:
        # Rust's rule, on which the compiled code counts: nothing else reaches what a `&mut` does.
        for a, a_bytes, first, b, b_bytes, second in self.rivals:
            if -a_bytes < addresses[a] - addresses[b] < b_bytes:
                raise ValueError(f"`{first['name']}` and `{second['name']}` overlap, and one is mutable")
        self.checked = None
        for at, made in self.maps:
            if self.addresses[at].value != addresses[at]:
                made.move_to(addresses[at])
        for cell, address in zip(self.addresses, addresses):
            cell.value = address
        self.checked = addresses
