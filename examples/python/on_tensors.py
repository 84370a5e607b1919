"""Runs the kernels that `cargo run --example export` wrote on PyTorch tensors, and checks them against PyTorch.

Usage: python3 on_tensors.py [FOLDER]
"""

import sys
from pathlib import Path

import torch
from rust_kernel import Kernel, KernelPanic


def main(folder: Path) -> None:
    saxpy, matmul = Kernel(folder / "saxpy.json"), Kernel(folder / "matmul.json")

    x, y = torch.rand(2, 1_000_003, device="cuda")
    want = 0.5 * x + y
    saxpy.launch(1024, 256, 0.5, x, y)
    torch.testing.assert_close(y, want, rtol=0, atol=0)
    print("saxpy agrees with PyTorch")

    # Indices are checked here too, and a panic leaves the GPU usable.
    try:
        saxpy.launch(1, 256, 0.5, x[:2], y[:3])
    except KernelPanic as panic:
        print(f"with too short an `x`, on purpose: {panic}")
    else:
        sys.exit("error: saxpy should have panicked")

    n = 1000
    a, b, c = torch.rand(3, n, n, device="cuda")
    tiles = (n + 15) // 16
    matmul.launch((tiles, tiles), (16, 16), n, a, b, c, check=False)
    matmul.check()
    torch.testing.assert_close(c.double(), a.double() @ b.double(), rtol=1e-5, atol=0)
    print("matmul agrees with PyTorch")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "kernels"))
