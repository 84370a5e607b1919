"""Needs a GPU. KERNELS names the folder that the programs `export` and `export-samples` wrote."""

import json
import os
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from rust_kernel import Kernel, KernelPanic, custom_op
from torch.testing import assert_close

KERNELS = Path(os.environ["KERNELS"])
PAIR = struct.pack("<2H", 3, 9)


def numbers(*shape):
    return torch.randint(-9, 9, shape, device="cuda").float()


def last_entry(kernel):
    launcher = kernel._launcher
    handle = list(launcher.plans.values())[-1].call[0]
    return next(name for name in ("general", "fast", "coarse") if getattr(launcher, name).handle is handle)


@pytest.mark.parametrize(
    ("length", "start", "width", "entry"),
    [
        (1000, 0, 7, "fast"),
        (1 << 22, 0, 1000, "coarse"),
        (1 << 22, 1, 12, "fast"),
        (1000, 0, 1 << 40, "general"),
    ],
)
def test_a_launch_takes_the_entry_that_suits_it(length, start, width, entry):
    kernel = Kernel(KERNELS / "add_row.json")
    x, y, row = numbers(length + start)[start:], numbers(length), numbers(-(-length // width))
    for a in (2.0, -3):
        kernel.launch(-(-length // 256), 256, width, a, x, row, y)
        assert torch.equal(y, a * x + row[torch.arange(length, device="cuda") // width])
    assert last_entry(kernel) == entry


def test_a_plan_is_not_kept_for_other_lengths_or_for_an_overlap():
    kernel, (x, y, z), row = Kernel(KERNELS / "add_row.json"), numbers(3, 256), numbers(16)
    kernel.launch(1, 256, 16, 1.0, x, row, y)
    with pytest.raises(KernelPanic, match="the len is 15 but the index is 15"):
        kernel.launch(1, 256, 16, 1.0, x, row[:15], y)
    with pytest.raises(ValueError, match="`x` and `y` overlap"):
        kernel.launch(1, 256, 16, 1.0, x, row, x)
    with ThreadPoolExecutor() as threads:
        threads.submit(kernel.launch, [1], (256, 1), 16, 1.0, x, row, z).result()
    assert torch.equal(y, z)


def test_views_take_strided_tensors():
    add = custom_op(KERNELS / "add_views.json")
    for a in (numbers(40, 64), numbers(64, 40).t(), numbers(64).expand(40, 64), numbers(80, 70)[::2, 3:67]):
        for c in (numbers(40, 64), numbers(70, 40).t()[:, 1:65]):
            b = numbers(40, 64, 4)[..., 2:]
            add((2, 5), (32, 8), a, b, c)
            assert torch.equal(c, a + b[..., 1])
    assert c._version == 1
    add(1, 32, a[:0], b[:0], c[:0])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda a, b, c: (a, b), "takes"),
        (lambda a, b, c: (a.cpu(), b, c), "tensor on cuda"),
        (lambda a, b, c: ([1], b, c), "tensor on cuda"),
        (lambda a, b, c: (a.double(), b, c), "torch.float32"),
        (lambda a, b, c: (a[0], b, c), "2 axes"),
        (lambda a, b, c: (a, numbers(2, 4, 4).permute(1, 2, 0), c), "split"),
        (lambda a, b, c: (a, b, c[0].expand(4, 4)), "twice"),
    ],
)
def test_a_wrong_argument_is_refused(change, words):
    with pytest.raises((TypeError, ValueError), match=words):
        Kernel(KERNELS / "add_views.json").launch(
            1, (4, 4), *change(numbers(4, 4), numbers(4, 4, 2), numbers(4, 4))
        )


@pytest.mark.parametrize("wait", [False, True])
def test_an_op_compiles_whole(wait):
    reverse = custom_op(KERNELS / "reverse.json", wait=wait)

    def twice(x):
        y = x + 1
        reverse(x.shape[0] // 32, 32, True, PAIR, None, y)
        reverse(x.shape[0] // 32, 32, True, PAIR, x, y)
        return y

    compiled = torch.compile(twice, fullgraph=True, dynamic=True, backend="aot_eager")
    for x in (numbers(64).long(), numbers(320).long()):
        assert torch.equal(twice(x), 2 * x + 7) and torch.equal(compiled(x), 2 * x + 7)


def test_an_op_that_waits_outlives_a_panic():
    reverse, y = custom_op(KERNELS / "reverse.json", wait=True), numbers(64).long()
    with pytest.raises(KernelPanic, match="export-samples.rs.*\nnot with 9"):
        reverse(2, 32, False, PAIR, None, y)
    reverse(2, 32, True, PAIR, None, y.zero_())
    assert y.tolist() == [3] * 64


def test_no_result_can_be_read_after_a_panic():
    program = f"""
import rust_kernel, torch
attention = rust_kernel.custom_op({str(KERNELS / "attention_64.json")!r})
q, k, v, out = torch.zeros(4, 1, 2, 99, 64, device="cuda").bfloat16()
for step in (lambda: attention(2, 384, q, k, v[:, :1], out), out.cpu, lambda: attention(2, 384, q, k, v, out)):
    try:
        step()
    except RuntimeError as error:
        print(isinstance(error, rust_kernel.KernelPanic) and "the shapes do not fit" in str(error))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["False", "True"] and "the shapes do not fit" in done.stderr, done


@pytest.mark.parametrize(("length", "start"), [(1, 0), (1000, 0), (333, 1)])
def test_tensor_maps_follow_the_tensors(length, start):
    attention = custom_op(KERNELS / "attention_128.json")
    for both in torch.randn(3, 2, 6, length, 128 + start, device="cuda").bfloat16()[..., start:]:
        (q, k, v), out = both.split([4, 1, 1], dim=1), torch.empty_like(both[:, :4])
        attention(5, 384, q, k, v, out)
        want = torch.nn.functional.scaled_dot_product_attention(
            q.double(), k.double(), v.double(), is_causal=True, enable_gqa=True
        )
        assert_close(out.double(), want, rtol=0.01, atol=0.01)


def test_a_manifest_with_only_the_first_fields_loads(tmp_path):
    stored = json.loads((KERNELS / "saxpy.json").read_text())
    del stored["tiles"], stored["panic_marks"]
    stored["variants"] = [
        {
            "target": it["target"],
            "ptx_version": it["ptx_version"],
            "file": str(KERNELS.resolve() / it["file"]),
        }
        for it in stored["variants"]
    ]
    (path := tmp_path / "saxpy.json").write_text(json.dumps(stored), encoding="utf-8-sig")
    x, y = torch.ones(2, 100, device="cuda")
    Kernel(path).launch(1, 256, 2.0, x, y)
    custom_op(path, wait=True)(1, 256, 2.0, x, y)
    assert y.tolist() == [5] * 100
    with pytest.raises(ValueError, match="export it again"):
        custom_op(path)
