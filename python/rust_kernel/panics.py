"""Brings a kernel's panic to Python, and words it."""

import atexit
import ctypes
import re
import struct
import sys
import threading
import time

from . import driver
from .manifest import Fields

FLOATS = {"f32": "<f", "f64": "<d"}
PORTABLE_AND_MAPPED = 3
POLL_SECONDS = 0.1


class KernelPanic(RuntimeError):
    """A thread panicked. What its launch wrote is unspecified."""


class Mailbox:
    """Host memory to which a panic copies its record before it traps. That can still be read when the context is gone."""

    def __init__(self, manifest: Fields) -> None:
        self.manifest, self.size = manifest, manifest["fault_record"]["bytes"]
        # With unified addressing, the GPU has it at the same address.
        self.address = driver.ask(
            ctypes.c_void_p, "cuMemHostAlloc", ctypes.c_size_t(self.size + 4), PORTABLE_AND_MAPPED
        ).value
        self.is_full = ctypes.c_uint32.from_address(self.address + self.size)
        self.is_full.value = 0
        MAILBOXES.append(self)
        if len(MAILBOXES) == 1:
            threading.Thread(target=watch, name="kernel-panics", daemon=True).start()
            atexit.register(print_any)

    def rewrite(self, ptx: str) -> str:
        """Only the first thread to panic gets to the second mark, and the word after the mailbox says that it has posted.

        `brkpt` is the same instruction as `trap`, but with that ptxas spills more in a kernel that has `setmaxnreg`.
        """
        start, end = map(re.escape, self.manifest["panic_marks"])
        post = (
            r"\g<0>{ .reg .pred more; .reg .b64 from, to, word; mov.b64 from, \1; "
            f"mov.u64 to, {self.address}; post: ld.volatile.global.b64 word, [from]; st.volatile.global.b64 [to], word; "
            f"add.u64 from, from, 8; add.u64 to, to, 8; setp.lt.u64 more, to, {self.address + self.size}; @more bra post; "
            "membar.sys; st.volatile.global.b32 [to], 1; membar.sys; brkpt; } "
        )
        return re.sub(rf"{start}([^\]]+)\].*?(?={end})", post, ptx, flags=re.DOTALL)


MAILBOXES: list[Mailbox] = []
printed = threading.Lock()


def find_any() -> str | None:
    for mailbox in MAILBOXES:
        if mailbox.is_full.value:
            panic = describe_panic(mailbox.manifest, ctypes.string_at(mailbox.address, mailbox.size))
            return f"{panic}\nnote: this has ended the GPU's context; to outlive a panic, pass `wait=True` to `custom_op`"
    return None


def raise_any() -> None:
    if text := find_any():
        raise KernelPanic(text)


def print_any() -> bool:
    """PyTorch's own exception says only that a launch has failed."""
    if (text := find_any()) and printed.acquire(blocking=False):
        print(f"error: {text}", file=sys.stderr, flush=True)
    return bool(text)


def watch() -> None:
    while not print_any():
        time.sleep(POLL_SECONDS)


def describe_panic(manifest: Fields, record: bytes) -> str | None:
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
