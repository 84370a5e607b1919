"""The benchmark's peers in PyTorch and Triton. `harness/python.rs` starts this, and asks a line at a time.

`versions` gives the libraries' versions. `FUNCTION SIZE LAUNCHES HANDLE:BYTES...` gives the milliseconds that
so many launches take. With 0 launches it runs once, and leaves the result in the last array.
"""

import ctypes
import functools
import sys
from collections.abc import Callable

try:
    import tiles
    import torch
    import triton
    import triton.language as tl
    from torch.nn.attention import SDPBackend, sdpa_kernel
except ImportError as error:
    sys.exit(f"python3: {error}")

EPSILON = 1e-5
WARPS = [triton.Config({}, num_warps=count) for count in (4, 8, 16)]


@triton.autotune(configs=WARPS, key=[])  # type: ignore[untyped-decorator]
@triton.jit  # type: ignore[untyped-decorator]
def softmax_kernel(x: tl.tensor, y: tl.tensor, width: tl.constexpr) -> None:
    places = tl.program_id(0) * width + tl.arange(0, width)
    row = tl.load(x + places)
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(y + places, powers / tl.sum(powers, axis=0))


@triton.autotune(configs=WARPS, key=[])  # type: ignore[untyped-decorator]
@triton.jit  # type: ignore[untyped-decorator]
def rms_norm_kernel(
    x: tl.tensor, weight: tl.tensor, y: tl.tensor, epsilon: float, width: tl.constexpr
) -> None:
    columns = tl.arange(0, width)
    places = tl.program_id(0) * width + columns
    row = tl.load(x + places)
    scale = tl.rsqrt(tl.sum(row * row, axis=0) / width + epsilon)
    tl.store(y + places, row * scale * tl.load(weight + columns))


def torch_softmax(rows: int, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x.view(rows, -1), 1, out=y.view(rows, -1))


def triton_softmax(rows: int, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    softmax_kernel[(rows,)](x, y, len(x) // rows)
    return y


def torch_rms_norm(rows: int, x: torch.Tensor, weight: torch.Tensor, _: torch.Tensor) -> torch.Tensor:
    # It takes no `out`. Its result comes from PyTorch's cache of memory, which costs the GPU nothing.
    return torch.nn.functional.rms_norm(x.view(rows, -1), weight.shape, weight, EPSILON)


def triton_rms_norm(rows: int, x: torch.Tensor, weight: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    rms_norm_kernel[(rows,)](x, weight, y, EPSILON, len(weight))
    return y


def torch_top_k(_: int, x: torch.Tensor, largest: torch.Tensor) -> torch.Tensor:
    return torch.topk(x, len(largest)).values


def torch_add(rows: int, a: torch.Tensor, row: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    return torch.add(a.view(rows, -1), row, out=c.view(rows, -1))


def matrices(size: int, *arrays: torch.Tensor, dtype: torch.dtype = torch.bfloat16) -> list[torch.Tensor]:
    return [array.view(dtype).view(size, -1) for array in arrays]


def cublaslt_fp8(n: int, a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    (a, b), (c,) = matrices(n, a, b, dtype=torch.float8_e4m3fn), matrices(n, c)
    one = constant_one()
    return torch._scaled_mm(a, b.t(), one, one, out_dtype=torch.bfloat16, use_fast_accum=True, out=c)


@functools.cache
def constant_one() -> torch.Tensor:
    return torch.ones((), device="cuda")


def triton_gelu_gemm(
    n: int, a: torch.Tensor, b: torch.Tensor, bias: torch.Tensor, c: torch.Tensor
) -> torch.Tensor:
    tiles.gelu_gemm[tiles.product_grid(n)](*matrices(n, a, b, bias, c), n)
    return c


def triton_int4_gemm(
    n: int, x: torch.Tensor, w: torch.Tensor, scales: torch.Tensor, y: torch.Tensor
) -> torch.Tensor:
    x, scales, y = matrices(n, x, scales, y)
    tiles.int4_gemm[tiles.product_grid(n)](x, w.view(torch.uint8), scales, y, n)
    return y


def heads(length: int, *arrays: torch.Tensor) -> list[torch.Tensor]:
    return [array.view(torch.bfloat16).view(4, 32, length, -1) for array in arrays]


def cudnn_attention(length: int, *arrays: torch.Tensor) -> torch.Tensor:
    q, k, v, _ = heads(length, *arrays)
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)


def triton_attention(length: int, *arrays: torch.Tensor, window: int = 0) -> torch.Tensor:
    q, k, v, out = heads(length, *arrays)
    tiles.attention[lambda sides: (length // sides["M"], 4 * 32)](q, k, v, out, length, q.shape[3], window)
    return out


def triton_window_attention(length: int, *arrays: torch.Tensor) -> torch.Tensor:
    return triton_attention(length, *arrays, window=1024)


class Handle(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_ubyte * 64),)


class Mapping:
    """A buffer that belongs to the benchmark, seen as `f32`s."""

    def __init__(self, driver: ctypes.CDLL, text: str) -> None:
        digits, size = text.split(":")
        self.address = ctypes.c_uint64()
        handle = Handle.from_buffer_copy(bytes.fromhex(digits))
        if status := driver.cuIpcOpenMemHandle_v2(ctypes.byref(self.address), handle, 1):
            sys.exit(f"python3: `cuIpcOpenMemHandle` gave error {status}")
        self.__cuda_array_interface__ = {
            "version": 2,
            "typestr": "<f4",
            "shape": (int(size) // 4,),
            "data": (self.address.value, False),
        }


def run(function: Callable[..., torch.Tensor], size: int, launches: int, arrays: list[torch.Tensor]) -> float:
    # Keeps the GPU busy until the timed launches are queued.
    result = function(size, *arrays)
    if launches == 0:
        arrays[-1].copy_(result.reshape(-1).view(torch.float32))
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(launches):
        function(size, *arrays)
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end))


def main() -> None:
    # Opens the context.
    torch.zeros(1, device="cuda")
    driver = ctypes.CDLL("libcuda.so.1")
    for line in sys.stdin:
        if line.strip() == "versions":
            print(f"PyTorch {torch.__version__}, Triton {triton.__version__}", flush=True)
            continue
        name, size, launches, *texts = line.split()
        mappings = [Mapping(driver, text) for text in texts]
        arrays = [torch.as_tensor(mapping, device="cuda") for mapping in mappings]
        milliseconds = run(globals()[name], int(size), int(launches), arrays)
        # The benchmark may free a buffer as soon as it has the answer.
        for mapping in mappings:
            driver.cuIpcCloseMemHandle(mapping.address)
        print(milliseconds, flush=True)


if __name__ == "__main__":
    main()
