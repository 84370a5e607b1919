"""Times what a call costs the host, beside Triton's.

Usage: python3 call_cost.py [FOLDER]
"""

import itertools
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import rust_kernel
import torch
import triton
import triton.language as tl

CALLS = 300


@triton.jit  # type: ignore[untyped-decorator]
def triton_saxpy(a: float, x: tl.tensor, y: tl.tensor, length: int, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, a * tl.load(x + at, at < length) + tl.load(y + at, at < length), at < length)


@triton.jit  # type: ignore[untyped-decorator]
def triton_stand_in(
    q: tl.tensor, k: tl.tensor, v: tl.tensor, out: tl.tensor, shape: tl.tuple, strides: tl.tuple
) -> None:
    """Takes the arguments of an attention, and does nothing."""


def like_attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, out: torch.Tensor) -> None:
    triton_stand_in[(1,)](q, k, v, out, tuple(q.shape), q.stride() + k.stride() + v.stride() + out.stride())


def microseconds(call: Callable[[], object]) -> float:
    """So few calls fit the driver's queue, so none waits for the GPU."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        call()
    return (time.perf_counter() - start) / CALLS * 1e6


def main(folder: Path) -> None:
    saxpy, attention = (rust_kernel.custom_op(folder / f"{name}.json") for name in ("saxpy", "attention_128"))
    # As in a model, the tensors change from call to call.
    pairs = itertools.cycle([tuple(torch.zeros(2, 1024, device="cuda")) for _ in range(8)])
    heads = itertools.cycle(
        [tuple(torch.zeros(4, 1, 1, 64, 128, device="cuda").bfloat16()) for _ in range(8)]
    )
    x, y = torch.zeros(2, 1 << 16, device="cuda")
    parts = itertools.cycle([(x[:length], y[:length]) for length in range(1, 4000)])
    calls: dict[str, Callable[[], object]] = {
        "saxpy in Triton": lambda: triton_saxpy[(4,)](0.5, *next(pairs), 1024, 256),
        "saxpy": lambda: saxpy(4, 256, 0.5, *next(pairs)),
        "saxpy through the dispatcher": lambda: torch.ops.rust_kernel.saxpy([4], [256], 0, 0.5, *next(pairs)),
        "saxpy on a new shape": lambda: saxpy(4, 256, 0.5, *next(parts)),
        "an attention's arguments in Triton": lambda: like_attention(*next(heads)),
        "attention": lambda: attention(1, 384, *next(heads)),
    }
    rounds = [[microseconds(call) for call in calls.values()] for _ in range(11)]
    for name, times in zip(calls, zip(*rounds)):
        print(f"{name}: {statistics.median(times):.1f} µs a call")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "kernels"))
