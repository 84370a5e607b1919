"""The tile rows' kernels in Triton. Their sizes are multiples of every tile, so they mask no edges."""

from collections.abc import Callable

import triton
import triton.language as tl

PRODUCTS = [
    triton.Config({"M": m, "N": n, "K": k}, num_warps=warps, num_stages=stages)
    for m, n, k, warps, stages in [
        (128, 256, 64, 8, 3),
        (256, 128, 64, 8, 4),
        (128, 128, 64, 4, 4),
        (128, 128, 128, 8, 3),
    ]
]
ATTENTIONS = [
    triton.Config({"M": m, "N": n}, num_warps=warps, num_stages=stages)
    for m, n, warps, stages in [(128, 128, 8, 3), (128, 64, 8, 3), (128, 64, 4, 3), (64, 64, 4, 3)]
]


def product_grid(n: int) -> Callable[[dict[str, int]], tuple[int]]:
    return lambda sides: (n // sides["M"] * (n // sides["N"]),)


@triton.jit  # type: ignore[untyped-decorator]
def own_lines(n: tl.constexpr, M: tl.constexpr, N: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """This program's rows and columns. Programs go down bands of eight tiles, for the L2 cache."""
    band, within = tl.program_id(0) // (8 * n // N), tl.program_id(0) % (8 * n // N)
    return (8 * band + within % 8) * M + tl.arange(0, M), within // 8 * N + tl.arange(0, N)


@triton.autotune(configs=PRODUCTS, key=[])  # type: ignore[untyped-decorator]
@triton.jit  # type: ignore[untyped-decorator]
def gelu_gemm(
    a: tl.tensor,
    b: tl.tensor,
    bias: tl.tensor,
    c: tl.tensor,
    n: tl.constexpr,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
) -> None:
    rows, columns = own_lines(n, M, N)
    sums = tl.zeros((M, N), tl.float32)
    for depth in range(0, n, K):
        ks = depth + tl.arange(0, K)
        sums = tl.dot(tl.load(a + rows[:, None] * n + ks), tl.load(b + columns * n + ks[:, None]), sums)
    x = sums + tl.load(bias + columns).to(tl.float32)
    gelu = x * tl.sigmoid(1.5957691 * x * (1.0 + 0.044715 * x * x))
    tl.store(c + rows[:, None] * n + columns, gelu.to(tl.bfloat16))


@triton.autotune(configs=PRODUCTS, key=[])  # type: ignore[untyped-decorator]
@triton.jit  # type: ignore[untyped-decorator]
def int4_gemm(
    x: tl.tensor,
    w: tl.tensor,
    scales: tl.tensor,
    y: tl.tensor,
    n: tl.constexpr,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
) -> None:
    """The weights are the left factor, as in our kernel, since that is the one that may stay in registers."""
    features, tokens = own_lines(n, M, N)
    sums = tl.zeros((M, N), tl.float32)
    for depth in range(0, n, K):
        packed = tl.load(w + features[:, None] * (n // 2) + depth // 2 + tl.arange(0, K // 2))
        scale = tl.load(scales + features * (n // 128) + depth // 128).to(tl.float32)
        weights = (tl.interleave(packed & 15, packed >> 4).to(tl.float32) - 8.0) * scale[:, None]
        sums = tl.dot(
            weights.to(tl.bfloat16), tl.load(x + tokens * n + (depth + tl.arange(0, K))[:, None]), sums
        )
    tl.store(y + tokens * n + features[:, None], sums.to(tl.bfloat16))


@triton.autotune(configs=ATTENTIONS, key=["D", "WINDOW"])  # type: ignore[untyped-decorator]
@triton.jit  # type: ignore[untyped-decorator]
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    length: int,
    D: tl.constexpr,
    WINDOW: tl.constexpr,
    M: tl.constexpr,
    N: tl.constexpr,
) -> None:
    """Causal, within `WINDOW` keys unless that is 0. Only the first and the last part of the keys need a mask."""
    top, head = (tl.num_programs(0) - 1 - tl.program_id(0)) * M, tl.program_id(1) * length * D
    rows, across = top + tl.arange(0, M), head + tl.arange(0, D)
    queries, scale = tl.load(q + rows[:, None] * D + across), 1.442695 * D**-0.5
    most, total, sums = (
        tl.full((M,), -1e30, tl.float32),
        tl.zeros((M,), tl.float32),
        tl.zeros((M, D), tl.float32),
    )
    start, whole = 0, 0
    if WINDOW:
        start, whole = tl.maximum(top - WINDOW, 0), tl.maximum(top + M - WINDOW, 0)
    for part in tl.static_range(0 if WINDOW else 1, 3):
        first, end = (start, whole, top)[part], (whole, top, top + M)[part]
        for left in range(first, end, N):
            keys = tl.multiple_of(left, N) + tl.arange(0, N)
            scores = tl.dot(queries, tl.load(k + keys * D + across[:, None]))
            if part != 1:
                is_seen = keys <= rows[:, None] if part == 2 else keys + WINDOW > rows[:, None]
                scores = tl.where(is_seen, scores, -float("inf"))
            new_most = tl.maximum(most, tl.max(scores, 1) * scale)
            weights, fade = tl.exp2(scores * scale - new_most[:, None]), tl.exp2(most - new_most)
            most, total = new_most, total * fade + tl.sum(weights, 1)
            sums = tl.dot(
                weights.to(tl.bfloat16), tl.load(v + keys[:, None] * D + across), sums * fade[:, None]
            )
    tl.store(out + rows[:, None] * D + across, (sums / total[:, None]).to(tl.bfloat16))
