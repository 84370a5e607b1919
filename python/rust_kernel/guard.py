"""Evaluates the guard that says which launches may use a kernel's fast module, as `kernel-ir`'s `guard.rs` does."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .arguments import Slice, Value
from .manifest import Fields

STEPS: dict[str, Callable[[int, int, int], int]] = {
    "mul_add": lambda a, b, c: a * b + c if -(2**63) <= a * b < 2**63 else a * b,
    "max": lambda a, b, _: max(a, b),
    "div": lambda a, b, _: a // b if a > 0 and b > 0 else 0,
    "le": lambda a, b, _: int(a <= b),
    "eq": lambda a, b, _: int(a == b),
}


@dataclass
class Launch:
    grid: list[int]
    block: list[int]
    shared_bytes: int
    values: list[Value]

    def read(self, source: Any) -> int:
        match source:
            case {"argument": {"param": param, "offset": offset, "ty": kind}}:
                value = self.values[param]
                if isinstance(value, Slice):
                    return (value.length + 2**63) % 2**64 - 2**63
                size = 1 if kind == "Bool" else int(kind[1:]) // 8
                assert value is not None, "a guard reads no float"
                return int.from_bytes(
                    value[offset : offset + size], "little", signed=kind[0] == "I" or size == 8
                )
            case {"address": param} if isinstance(value := self.values[param], Slice):
                return value.address
            case {"blocks": axis}:
                return int(self.grid[axis])
            case {"threads": axis}:
                return int(self.block[axis])
        return self.shared_bytes

    def has(self, multiples: list[tuple[Any, int]]) -> bool:
        return all(self.read(source) % of == 0 for source, of in multiples)


def evaluate(guard: Fields, launch: Launch) -> bytes | None:
    """The reciprocals of the guard's divisors, or `None` if it does not hold."""
    if not launch.has(guard["multiples"]) or any(launch.read(unit) != 1 for unit in guard["units"]):
        return None
    numbers = [*guard["constants"], *map(launch.read, guard["inputs"])]
    for step, (a, b, c) in guard["steps"]:
        numbers.append(STEPS[step](numbers[a], numbers[b], numbers[c]))
        if not -(2**63) <= numbers[-1] < 2**63:
            return None
    if any(numbers[at] < 0 for at in guard["naturals"]) or any(numbers[at] >> 31 for at in guard["sizes"]):
        return None
    return b"".join(reciprocal(numbers[at]) for at in guard["divisors"])


def reciprocal(divisor: int) -> bytes:
    if not 1 <= divisor <= 2**31:
        return bytes(8)
    shift = 31 + (divisor - 1).bit_length()
    return struct.pack("<II", -(-(2**shift) // divisor), shift)


def coarsen(coarsening: Fields, launch: Launch) -> list[int] | None:
    """The grid and the block of the coarse entry: `[32, 8, 1]` threads run as `[8, 4, 8]`, in a quarter of the blocks."""
    (width, height, depth), factor, (blocks, *rest) = launch.block, coarsening["factor"], launch.grid
    if depth != 1 or height > 64 or width % factor or not launch.has(coarsening["multiples"]):
        return None
    most = min(max(256 // (width // factor * height), 1), 16)
    layers = next(layers for layers in range(most, 0, -1) if blocks % layers == 0)
    return [blocks // layers, *rest, width // factor, layers, height]
