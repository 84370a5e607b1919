"""Makes a kernel a PyTorch operator."""

import functools
import itertools
import re
from pathlib import Path
from typing import Any, Protocol

import torch

from .arguments import FLOATS, INTEGER, Extent, triple
from .launcher import Launcher
from .manifest import Fields, Manifest

LIBRARY = torch.library.Library("rust_kernel", "FRAGMENT")
PLAIN_TYPES = frozenset([torch.Tensor, torch.nn.Parameter, int, float, bool, bytes, type(None)])


class Op(Protocol):
    def __call__(self, blocks: Extent, threads: Extent, *args: object, shared_bytes: int = 0) -> None: ...


def custom_op(manifest: str | Path, *, wait: bool = False) -> Op:
    """Registers the kernel in `torch.ops.rust_kernel`. The result is called as `Kernel.launch` is, and does not wait.

    A panic ends the GPU's context, as an index out of range does in PyTorch's own kernels. So whatever reads a result
    raises, and so does the next call. With `wait`, each call waits and raises `KernelPanic` itself, and the GPU stays usable.
    """
    exported = Manifest(manifest)
    if not wait and "panic_marks" not in exported.fields:
        raise ValueError(
            f"{manifest} does not say where its kernel panics: export it again, or pass `wait=True`"
        )
    tensors = [at for at, argument in enumerate(exported.arguments) if argument["kind"] == "slice"]
    written = [at for at in tensors if exported.arguments[at]["mutable"]]
    launcher = functools.cache(lambda device: Launcher(exported, device, ends_context=not wait))
    # Compiling now keeps that out of a graph's capture.
    launcher(torch.cuda.current_device())
    torch.cuda.synchronize()
    count, device_count = len(exported.arguments), torch.cuda.device_count()

    def run(blocks: Extent, threads: Extent, shared_bytes: int, args: tuple[Any, ...]) -> None:
        device = 0
        if device_count > 1:
            devices = (arg.get_device() for arg in args if isinstance(arg, torch.Tensor) and arg.is_cuda)
            device = next(devices, torch.cuda.current_device())
        launcher(device).queue(blocks, threads, args, shared_bytes)
        torch.autograd.graph.increment_version([args[at] for at in written if args[at] is not None])
        if wait:
            launcher(device).check()

    def dispatched(blocks: list[int], threads: list[int], shared_bytes: int, *args: Any) -> None:
        run(
            blocks, threads, shared_bytes, tuple(bytes(arg) if isinstance(arg, list) else arg for arg in args)
        )

    name = unused_name(exported.name)
    declared = (f"{schema_type(argument, at)} arg{at}" for at, argument in enumerate(exported.arguments))
    tags = (torch.Tag.needs_fixed_stride_order, *([torch.Tag.cudagraph_unsafe] if wait else []))
    LIBRARY.define(
        f"{name}(SymInt[] blocks, SymInt[] threads, SymInt shared_bytes, {', '.join(declared)}) -> ()",
        tags=tags,
    )
    LIBRARY.impl(name, dispatched, "CompositeExplicitAutograd")
    torch.library.register_fake(f"rust_kernel::{name}", lambda *_: None, lib=LIBRARY)
    operator = getattr(torch.ops.rust_kernel, name).default

    def call(blocks: Extent, threads: Extent, *args: object, shared_bytes: int = 0) -> None:
        # The dispatcher costs as much as all the rest, so a call that nothing traces goes around it.
        is_traced = torch.compiler.is_compiling() or torch._C._len_torch_dispatch_stack()
        if not is_traced and PLAIN_TYPES.issuperset(map(type, args)):
            return run(blocks, threads, shared_bytes, args)
        if len(args) != count:
            exported.check_count(args)
        operator(
            triple(blocks),
            triple(threads),
            shared_bytes,
            *(list(arg) if isinstance(arg, bytes) else arg for arg in args),
        )

    return call


def schema_type(argument: Fields, at: int) -> str:
    if argument["kind"] == "slice":
        return "Tensor" + (f"(a{at}!)" if argument["mutable"] else "") + ("?" if argument["optional"] else "")
    if argument["type"] in FLOATS:
        return "float"
    return (
        "bool" if argument["type"] == "bool" else "SymInt" if INTEGER.fullmatch(argument["type"]) else "int[]"
    )


def unused_name(kernel: str) -> str:
    """`attention::<64>` becomes `attention_64`, and `attention_64_2` if it is loaded again."""
    stem = "_".join(re.findall(r"[A-Za-z0-9_]+", kernel))
    names = (f"{stem}_{number}" if number > 1 else stem for number in itertools.count(1))
    return next(name for name in names if not hasattr(torch.ops.rust_kernel, name))
