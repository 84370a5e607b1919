"""Checks Python's arguments against a kernel's parameters. The kernel's own checks are only as good as these."""

import ctypes
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from .manifest import Fields

Extent = int | Sequence[int]

# Rust's name for a scalar, and PyTorch's.
DTYPES = {"bool": "bool", "f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}
DTYPES |= {f"{s}{bits}": f"{u}int{bits}" for s, u in (("i", ""), ("u", "u")) for bits in (8, 16, 32, 64)}
DTYPES |= {"isize": "int64", "usize": "uint64", "f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2"}
FLOATS = {"f32": ctypes.c_float, "f64": ctypes.c_double}
INTEGER = re.compile(r"[iu](\d+|size)|bool")
ABSENT = 2**64 - 1


@dataclass
class Slice:
    address: int
    length: int


# Of one parameter. A float's is `None`, since a plan serves every float.
Value = Slice | bytes | None


def triple(extent: Extent) -> list[int]:
    sizes = list(extent) if isinstance(extent, Sequence) else [extent]
    if not 1 <= len(sizes) <= 3 or not all(0 <= size < 2**31 for size in sizes):
        raise ValueError(f"{extent} is not one to three sizes below 2^31")
    return sizes + [1] * (3 - len(sizes))


def values_of(parameter: Fields, arg: object, device: int) -> list[Value]:
    """One value, or a view's slice, lengths and strides."""
    if parameter["kind"] == "value":
        return [plain_value(parameter, arg)]
    name, kind, size = parameter["name"], parameter["type"], parameter["size"]
    if arg is None and parameter["optional"]:
        return [Slice(0, ABSENT)]
    if not isinstance(arg, torch.Tensor) or not arg.is_cuda or arg.get_device() != device:
        raise TypeError(f"`{name}` must be a tensor on cuda:{device}")
    # An array's elements may lie along a tensor's last dimensions. A struct's may have any type.
    dtype = DTYPES.get(kind.lstrip("[").split(";")[0])
    if dtype and str(arg.dtype) != f"torch.{dtype}":
        raise TypeError(f"`{name}` holds `{kind}`, so it must have torch.{dtype}, not {arg.dtype}")
    if not size or arg.nbytes % size or arg.data_ptr() % parameter["align"]:
        raise ValueError(
            f"`{name}` must hold whole `{kind}`s of {size} bytes, aligned to {parameter['align']}"
        )
    if "rank" in parameter:
        return view_values(parameter, arg)
    if not arg.is_contiguous():
        raise TypeError(f"`{name}` is a slice, so it must be a contiguous tensor")
    return [Slice(arg.data_ptr(), arg.nbytes // size)]


def plain_value(parameter: Fields, arg: object) -> bytes | None:
    name, kind, size = parameter["name"], parameter["type"], parameter["size"]
    if isinstance(arg, bytes) and len(arg) == size:
        return arg
    if kind in FLOATS and isinstance(arg, int | float):
        return None
    if INTEGER.fullmatch(kind) and isinstance(arg, int) and (kind != "bool" or arg in (0, 1)):
        return arg.to_bytes(size, "little", signed=kind[0] == "i")
    raise TypeError(f"`{name}` is a `{kind}` of {size} bytes, which {arg!r} is not")


def view_values(parameter: Fields, tensor: torch.Tensor) -> list[Value]:
    name, rank, size = parameter["name"], parameter["rank"], parameter["size"]
    shape, inner = tensor.shape[:rank], tensor.shape[rank:]
    if len(shape) != rank or math.prod(inner) * tensor.itemsize != size:
        raise ValueError(
            f"`{name}` is a view of `{parameter['type']}` with {rank} axes, but its shape is {[*tensor.shape]}"
        )
    is_empty, steps = 0 in shape, [stride * tensor.itemsize for stride in tensor.stride()[:rank]]
    is_split = inner and not is_empty and not tensor[(0,) * rank].is_contiguous()
    if is_split or any(step % size for step, side in zip(steps, shape) if side > 1):
        raise ValueError(
            f"`{name}` has the strides {tensor.stride()}, which split its `{parameter['type']}`s"
        )
    strides = [step // size for step in steps]
    if rank and shape[-1] == 1:
        strides[-1] = 1
    reach = 0
    for stride, side in sorted(zip(strides, shape)):
        if parameter["mutable"] and not is_empty and side > 1 and stride <= reach:
            raise ValueError(
                f"`{name}` is mutable, but its strides {tensor.stride()} may reach an element twice"
            )
        reach += stride * (side - 1)
    numbers = (number.to_bytes(8, "little") for number in (*shape, *strides))
    return [Slice(tensor.data_ptr(), 0 if is_empty else reach + 1), *numbers]
