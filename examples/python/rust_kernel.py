"""Launches a kernel that `Kernel::export` wrote, on PyTorch tensors. Copy this file into your project.

It needs only PyTorch and an NVIDIA driver.
"""

import ctypes
import itertools
import json
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

Extent = int | Sequence[int]

# Rust's name for a scalar, and PyTorch's.
DTYPES = {"bool": "bool", "f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}
DTYPES |= {f"{s}{bits}": f"{u}int{bits}" for s, u in (("i", ""), ("u", "u")) for bits in (8, 16, 32, 64)}
DTYPES |= {"isize": "int64", "usize": "uint64"}
FLOATS = {"f32": "<f", "f64": "<d"}
ABSENT = 2**64 - 1

# The driver's numbers.
WRONG_TARGET_OR_VERSION = (209, 218, 222)
STATIC_SHARED_BYTES, MAX_DYNAMIC_SHARED_BYTES = 1, 8
MAX_SHARED_BYTES_OF_GPU = 97

driver = ctypes.CDLL("libcuda.so.1")


class DriverError(RuntimeError):
    """The driver refused a call."""

    def __init__(self, function: str, code: int) -> None:
        text = ctypes.c_char_p()
        driver.cuGetErrorString(code, ctypes.byref(text))
        super().__init__(f"{function}: {(text.value or b'unknown error').decode()} ({code})")
        self.code = code


class KernelPanic(RuntimeError):
    """A thread panicked. What its launch wrote is unspecified, and the GPU is still usable."""


def call(function: str, *args: object) -> None:
    if code := getattr(driver, function)(*args):
        raise DriverError(function, code)


def ask(kind: Any, function: str, *args: object) -> Any:
    """Calls a function whose first argument is its result."""
    result = kind()
    call(function, ctypes.byref(result), *args)
    return result


class Kernel:
    """An exported kernel on the current GPU. Its launches share a fault record, so keep them to one stream."""

    def __init__(self, manifest: str | Path) -> None:
        self.manifest: dict[str, Any] = json.loads(Path(manifest).read_text(encoding="utf-8"))
        if (self.manifest.get("format"), self.manifest.get("version")) != ("kernel-runtime", 1):
            raise ValueError(f"{manifest} is not a kernel-runtime manifest of version 1")
        self.record = torch.zeros(self.manifest["fault_record"]["bytes"], dtype=torch.uint8, device="cuda")
        gpu = ask(ctypes.c_int, "cuDeviceGet", self.record.device.index)
        self.context = ask(ctypes.c_void_p, "cuDevicePrimaryCtxRetain", gpu)
        with self._entered():
            module = self._load(Path(manifest).parent)
            self.function = ask(
                ctypes.c_void_p, "cuModuleGetFunction", module, self.manifest["entry"].encode()
            )
            most = ask(ctypes.c_int, "cuDeviceGetAttribute", MAX_SHARED_BYTES_OF_GPU, gpu).value
            static = ask(ctypes.c_int, "cuFuncGetAttribute", STATIC_SHARED_BYTES, self.function).value
            call("cuFuncSetAttribute", self.function, MAX_DYNAMIC_SHARED_BYTES, most - static)

    @contextmanager
    def _entered(self) -> Iterator[None]:
        call("cuCtxPushCurrent_v2", self.context)
        try:
            yield
        finally:
            ask(ctypes.c_void_p, "cuCtxPopCurrent_v2")

    def _load(self, folder: Path) -> Any:
        """Compiles the highest variant that the driver takes for this GPU."""
        refusals = []
        for variant in reversed(self.manifest["variants"]):
            try:
                return ask(ctypes.c_void_p, "cuModuleLoadData", (folder / variant["file"]).read_bytes())
            except DriverError as error:
                if error.code not in WRONG_TARGET_OR_VERSION:
                    raise
                refusals.append(f"\n  {variant['target']}, PTX {variant['ptx_version']}: {error}")
        raise RuntimeError(
            f"kernel `{self.manifest['name']}` needs a newer GPU or driver:{''.join(refusals)}"
        )

    def launch(
        self, blocks: Extent, threads: Extent, *args: object, shared_bytes: int = 0, check: bool = True
    ) -> None:
        """Runs the kernel on PyTorch's current stream. A slice is a tensor, and an array or a struct is bytes.

        PyTorch's reads know nothing of a panic, so this waits and raises it. With `check=False` it only queues
        the kernel, and you call `check` before you read the results.
        """
        name, parameters = self.manifest["name"], self.manifest["parameters"]
        if len(args) != len(parameters):
            raise TypeError(f"kernel `{name}` takes {[parameter['name'] for parameter in parameters]}")
        grid, block = triple(blocks), triple(threads)
        if self.manifest["block"] not in (None, block):
            raise ValueError(
                f"kernel `{name}` needs a block of {self.manifest['block']} threads, not {block}"
            )
        if not 0 <= shared_bytes < 2**30:
            raise ValueError(f"{shared_bytes} is not a size of shared memory")
        values: list[bytes] = []
        for parameter, arg in zip(parameters, args):
            is_slice = parameter["kind"] == "slice"
            values += (
                slice_values(parameter, arg, self.record.device) if is_slice else [value(parameter, arg)]
            )
        refuse_overlaps(list(zip(parameters, args)))
        if 0 in grid + block:
            return
        values.append(struct.pack("<Q", self.record.data_ptr()))
        pointers = (ctypes.c_char_p * len(values))(*values)
        stream = ctypes.c_void_p(torch.cuda.current_stream(self.record.device).cuda_stream)
        shape = [*grid, *block, self.manifest["reserved_shared_bytes"] + shared_bytes]
        with self._entered():
            if self.manifest["cooperative"]:
                call("cuLaunchCooperativeKernel", self.function, *shape, stream, pointers)
            else:
                call("cuLaunchKernel", self.function, *shape, stream, pointers, None)
        if check:
            self.check()

    def check(self) -> None:
        """Waits for the current stream, and raises the first panic since the last call."""
        record = bytes(self.record.tolist())
        if panic := describe_panic(self.manifest, record):
            self.record.zero_()
            raise KernelPanic(panic)


def triple(extent: Extent) -> list[int]:
    sizes = [extent] if isinstance(extent, int) else list(extent)
    if not 1 <= len(sizes) <= 3 or not all(0 <= size < 2**31 for size in sizes):
        raise ValueError(f"{extent} is not one to three sizes below 2^31")
    return sizes + [1] * (3 - len(sizes))


def value(parameter: dict[str, Any], arg: object) -> bytes:
    name, kind, size = parameter["name"], parameter["type"], parameter["size"]
    if isinstance(arg, bytes) and len(arg) == size:
        return arg
    if kind in FLOATS and isinstance(arg, int | float):
        return struct.pack(FLOATS[kind], arg)
    if re.fullmatch(r"[iu](\d+|size)|bool", kind) and isinstance(arg, int):
        return arg.to_bytes(size, "little", signed=kind[0] == "i")
    raise TypeError(f"`{name}` is a `{kind}` of {size} bytes, which {arg!r} is not")


def slice_values(parameter: dict[str, Any], arg: object, device: torch.device) -> list[bytes]:
    """The address and the length. The kernel's bounds checks are only as good as these."""
    name, kind, size = parameter["name"], parameter["type"], parameter["size"]
    if arg is None and parameter["optional"]:
        return [bytes(8), struct.pack("<Q", ABSENT)]
    if not isinstance(arg, torch.Tensor) or arg.device != device or not arg.is_contiguous():
        raise TypeError(f"`{name}` must be a contiguous tensor on {device}")
    # An array's elements may lie along a tensor's last dimensions. A struct's may have any type.
    dtype = DTYPES.get(kind.lstrip("[").split(";")[0])
    if dtype and str(arg.dtype) != f"torch.{dtype}":
        raise TypeError(f"`{name}` holds `{kind}`, so it must have torch.{dtype}, not {arg.dtype}")
    if not size or arg.nbytes % size or arg.data_ptr() % parameter["align"]:
        raise ValueError(
            f"`{name}` must hold whole `{kind}`s of {size} bytes, aligned to {parameter['align']}"
        )
    return [struct.pack("<Q", arg.data_ptr()), struct.pack("<Q", arg.nbytes // size)]


def refuse_overlaps(arguments: list[tuple[dict[str, Any], Any]]) -> None:
    """Rust's rule, on which the compiled code counts: nothing else reaches what a `&mut` does."""
    tensors = [(parameter, arg) for parameter, arg in arguments if isinstance(arg, torch.Tensor)]
    for (first, a), (second, b) in itertools.combinations(tensors, 2):
        overlap = max(a.data_ptr(), b.data_ptr()) < min(a.data_ptr() + a.nbytes, b.data_ptr() + b.nbytes)
        if overlap and (first["mutable"] or second["mutable"]):
            raise ValueError(f"`{first['name']}` and `{second['name']}` overlap, and one is mutable")


def describe_panic(manifest: dict[str, Any], record: bytes) -> str | None:
    offsets = manifest["fault_record"]
    message, location = (struct.unpack_from("<I", record, offsets[key])[0] for key in ("message", "location"))
    if message == 0:
        return None
    block, thread = (struct.unpack_from("<3I", record, offsets[key]) for key in ("block", "thread"))
    text, at = "", offsets["words"]
    for piece in manifest["messages"][message - 1]:
        if isinstance(piece, str):
            text += piece
        else:
            size = 16 if piece["type"].endswith("128") else 8
            text += show(piece["type"], record[at : at + size], manifest["strings"])
            at += size
    place, where = manifest["locations"][location], "{file}:{line}:{column}".format_map
    text = (
        f"kernel `{manifest['name']}` panicked at {where(place)} in block {block}, thread {thread}:\n{text}"
    )
    while place["caller"] is not None:
        function, place = place["function"], manifest["locations"][place["caller"]]
        text += f"\n  in `{function}`, called at {where(place)}"
    return text


def show(kind: str, word: bytes, strings: list[str]) -> str:
    """A panic's argument. This leaves out the flags of its `format`, such as a width."""
    bits = int.from_bytes(word, "little")
    if kind in FLOATS:
        return f"{struct.unpack_from(FLOATS[kind], word)[0]:.{9 if kind == 'f32' else 17}g}"
    if kind[0] == "i":
        return str(int.from_bytes(word[: int(kind[1:]) // 8], "little", signed=True))
    if kind in ("width", "precision"):
        return ""
    if kind == "str":
        return strings[bits]
    if kind == "bool":
        return "true" if bits else "false"
    return chr(bits) if kind == "char" else str(bits)
