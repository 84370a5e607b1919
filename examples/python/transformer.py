"""Swaps the attention that `cargo run --example export` wrote into a small transformer, and compares the logits.

Usage: python3 transformer.py [FOLDER]
"""

import copy
import sys
from collections.abc import Callable
from pathlib import Path

import rust_kernel
import torch
from torch import Tensor, nn

Attention = Callable[[Tensor, Tensor, Tensor], Tensor]
WORDS, LAYERS, HEADS, SHARED_HEADS, HEAD = 1000, 3, 8, 2, 64
WIDTH = HEADS * HEAD


def sdpa(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)


def load_attention(folder: Path) -> Attention:
    kernel = rust_kernel.custom_op(folder / f"attention_{HEAD}.json")
    blocks = torch.cuda.get_device_properties().multi_processor_count

    def attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        out = torch.empty_like(q)
        kernel(blocks, 384, q, k, v, out)
        return out

    return attention


class Layer(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.RMSNorm(WIDTH), nn.Linear(WIDTH, (HEADS + 2 * SHARED_HEADS) * HEAD))
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.RMSNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor, attention: Attention) -> Tensor:
        # All three are strided views of one tensor, and the kernel takes them as they are.
        heads = (3 * self.qkv(x)).unflatten(-1, (-1, HEAD)).transpose(1, 2)
        q, k, v = heads.split([HEADS, SHARED_HEADS, SHARED_HEADS], dim=1)
        x = x + self.mix(attention(q, k, v).transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class Transformer(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.layers = nn.Embedding(WORDS, WIDTH), nn.ModuleList(Layer() for _ in range(LAYERS))
        self.logits = nn.Sequential(nn.RMSNorm(WIDTH), nn.Linear(WIDTH, WORDS))

    def forward(self, words: Tensor, attention: Attention) -> Tensor:
        x = self.embed(words)
        for layer in self.layers:
            x = layer(x, attention)
        return self.logits(x)


def main(folder: Path) -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    model, ours = Transformer().to("cuda", torch.bfloat16), load_attention(folder)
    words = torch.randint(WORDS, (2, 777), device="cuda")
    exact = copy.deepcopy(model).double()(words, sdpa)
    allowed = (model(words, sdpa) - exact).abs().max().item()
    print(f"with SDPA, the logits are up to {allowed:.4f} from those in f64")

    graph, results = torch.cuda.CUDAGraph(), {"eager": model(words, ours)}
    with torch.cuda.graph(graph):
        results["in a CUDA graph"] = model(words, ours)
    graph.replay()
    results["compiled"] = torch.compile(model, fullgraph=True)(words, ours)
    for how, logits in results.items():
        error = (logits - exact).abs().max().item()
        print(f"with ours, {how}: {error:.4f}")
        if not error <= 1.5 * allowed:
            sys.exit("error: that is more than bf16 explains")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "kernels"))
