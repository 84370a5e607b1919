"""Calls the CUDA driver."""

import ctypes
import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class DriverError(RuntimeError):
    """The driver refused a call."""

    def __init__(self, function: str, code: int) -> None:
        text = ctypes.c_char_p()
        library().cuGetErrorString(code, ctypes.byref(text))
        super().__init__(f"{function}: {(text.value or b'unknown error').decode()} ({code})")
        self.code = code


@functools.cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


def call(function: str, *args: object) -> None:
    if code := getattr(library(), function)(*args):
        raise DriverError(function, code)


def ask(kind: Any, function: str, *args: object) -> Any:
    """Calls a function whose first argument is its result."""
    result = kind()
    call(function, ctypes.byref(result), *args)
    return result


class Gpu:
    """A GPU's primary context, which is also PyTorch's."""

    def __init__(self, index: int) -> None:
        call("cuInit", 0)
        handle = ask(ctypes.c_int, "cuDeviceGet", index)
        self.context = ask(ctypes.c_void_p, "cuDevicePrimaryCtxRetain", handle)
        multiprocessors, threads, self.shared_bytes = (
            int(ask(ctypes.c_int, "cuDeviceGetAttribute", attribute, handle).value)
            for attribute in (16, 39, 97)
        )
        self.resident_threads = multiprocessors * threads

    def adopt_thread(self) -> None:
        """Gives a thread that has no context this one, as PyTorch does at its first use of the GPU."""
        if not ask(ctypes.c_void_p, "cuCtxGetCurrent"):
            call("cuCtxSetCurrent", self.context)

    @contextmanager
    def entered(self) -> Iterator[None]:
        call("cuCtxPushCurrent_v2", self.context)
        try:
            yield
        finally:
            library().cuCtxPopCurrent_v2(ctypes.byref(ctypes.c_void_p()))


class Function:
    """An entry of a module, which may take all of the GPU's shared memory."""

    def __init__(self, gpu: Gpu, module: ctypes.c_void_p, entry: str) -> None:
        self.handle = ask(ctypes.c_void_p, "cuModuleGetFunction", module, entry.encode())
        self.max_threads, static = (
            int(ask(ctypes.c_int, "cuFuncGetAttribute", attribute, self.handle).value) for attribute in (0, 1)
        )
        self.max_shared_bytes = gpu.shared_bytes - static
        call("cuFuncSetAttribute", self.handle, 8, self.max_shared_bytes)
