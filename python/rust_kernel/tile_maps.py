"""Makes the tensor maps through which a kernel on Hopper loads its tiles."""

import ctypes
import math
from typing import Any

from . import driver
from .arguments import ABSENT, Slice, Value
from .manifest import Fields

UNBOUNDED = 2**31
STEP = 16


class TileMap:
    """A descriptor. If it is not valid, the kernel's threads copy the tiles."""

    def __init__(self, fields: Fields, values: list[Value], is_used: bool) -> None:
        self.room = ctypes.create_string_buffer(256)
        self.pointer = ctypes.c_void_p(-(-ctypes.addressof(self.room) // 128) * 128)
        self.is_valid = is_used and self._encode(fields, values)
        self.replace_address: Any = self.is_valid and driver.library().cuTensorMapReplaceAddress

    def _encode(self, fields: Fields, values: list[Value]) -> bool:
        data, size = values[fields["slice"]], fields["element_size"]
        assert isinstance(data, Slice)
        columns, rows, stride = (product(fields[name], values) for name in ("columns", "rows", "stride"))
        if (
            data.length in (0, ABSENT)
            or 0 in (columns, rows)
            or stride * size % STEP
            or not 0 < stride * size < 2**40
        ):
            return False
        sides = (ctypes.c_uint64 * 3)(min(columns, UNBOUNDED), min(rows, UNBOUNDED), UNBOUNDED)
        strides = (ctypes.c_uint64 * 2)(stride * size, STEP)
        tile, ones = (
            (ctypes.c_uint32 * 3)(fields["tile_columns"], fields["tile_rows"], 1),
            (ctypes.c_uint32 * 3)(1, 1, 1),
        )
        # The unsigned type of that size, no interleaving, the row's swizzle, 256 bytes into L2, and zeros beyond the edge.
        kind, rest = size // 2, (0, (fields["tile_columns"] * size // 32).bit_length(), 3, 0)
        address = ctypes.c_void_p(data.address // STEP * STEP)
        return not driver.library().cuTensorMapEncodeTiled(
            self.pointer, kind, 3, address, sides, strides, tile, ones, *rest
        )

    def move_to(self, address: int) -> None:
        if code := self.replace_address(self.pointer, ctypes.c_void_p(address & -STEP)):
            raise driver.DriverError("cuTensorMapReplaceAddress", code)


def product(fields: Fields, values: list[Value]) -> int:
    factors = (
        int.from_bytes(value, "little") for at in fields["params"] if isinstance(value := values[at], bytes)
    )
    return int(fields["factor"] * math.prod(factors) % 2**64)
