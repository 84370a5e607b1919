"""Compiles an exported kernel for one GPU, and queues its launches on PyTorch's current stream."""

import ctypes
import math
from threading import get_ident
from typing import Any

import torch

from . import driver, guard
from .arguments import FLOATS, Extent, triple, values_of
from .manifest import Manifest
from .panics import KernelPanic, Mailbox, describe_panic, raise_any
from .plan import Plan
from .tile_maps import TileMap

WRONG_TARGET_OR_VERSION = (209, 218, 222)
WRONG_CONTEXT = (201, 400)
# The coarse entry has fewer threads, which must still fill the GPU so many times.
COARSE_WAVES = 4
MAX_PLANS = 1024


class Launcher:
    def __init__(self, manifest: Manifest, device: int, ends_context: bool) -> None:
        """With `ends_context`, a panic makes every later use of the GPU fail. Otherwise only `check` finds it."""
        fields = manifest.fields
        self.manifest, self.device, self.gpu = manifest, device, driver.Gpu(device)
        self.is_float = [
            argument["type"] in FLOATS and argument["kind"] == "value" for argument in manifest.arguments
        ]
        self.low_bits = max([256, *(parameter["align"] for parameter in fields["parameters"])]) - 1
        self.plans: dict[tuple[object, ...], Plan] = {}
        self.entry_point = "cuLaunchCooperativeKernel" if fields["cooperative"] else "cuLaunchKernel"
        self.launch = getattr(driver.library(), self.entry_point)
        # `grid::sync` counts in the record, and nothing keeps an op's launches to one stream.
        self.needs_own_record = ends_context and fields["cooperative"]
        self.record = self._new_record()
        with self.gpu.entered():
            self.mailbox = Mailbox(fields) if ends_context else None
            self._load()

    def _new_record(self) -> torch.Tensor:
        size = self.manifest.fields["fault_record"]["bytes"]
        return torch.zeros(size, dtype=torch.uint8, device=torch.device("cuda", self.device))

    def _compile(self, file: str) -> Any:
        ptx = (self.manifest.folder / file).read_text(encoding="utf-8")
        ptx = self.mailbox.rewrite(ptx) if self.mailbox else ptx
        return driver.ask(ctypes.c_void_p, "cuModuleLoadData", ptx.encode())

    def _load(self) -> None:
        """Compiles the highest variant that the driver takes for this GPU."""
        refusals = []
        for variant in reversed(self.manifest.fields["variants"]):
            try:
                module = self._compile(variant["file"])
                break
            except driver.DriverError as error:
                if error.code not in WRONG_TARGET_OR_VERSION:
                    raise
                refusals.append(f"\n  {variant['target']}, PTX {variant['ptx_version']}: {error}")
        else:
            raise RuntimeError(
                f"kernel `{self.manifest.name}` needs a newer GPU or driver:{''.join(refusals)}"
            )
        self.variant, entry = variant, self.manifest.fields["entry"]
        self.general = driver.Function(self.gpu, module, entry)
        if fast := variant.get("fast"):
            module = self._compile(fast["file"])
            self.fast = driver.Function(self.gpu, module, entry)
            self.coarse = fast["coarse_entry"] and driver.Function(self.gpu, module, fast["coarse_entry"])

    def queue(self, blocks: Extent, threads: Extent, args: tuple[Any, ...], shared_bytes: int) -> None:
        """Each step here shows in the cost of a call."""
        stream = torch._C._cuda_getCurrentRawStream(self.device)
        grid = tuple(blocks) if type(blocks) is list else blocks
        block = tuple(threads) if type(threads) is list else threads
        # A plan is filled in anew for each launch, so each thread has its own.
        parts: list[object] = [grid, block, shared_bytes, stream, get_ident(), len(args)]
        addresses, floats = [], []
        for arg, is_float in zip(args, self.is_float):
            if isinstance(arg, torch.Tensor):
                addresses.append(address := arg.data_ptr())
                parts += (address & self.low_bits, arg.shape, arg.stride(), arg.dtype, arg.get_device())
            elif is_float and type(arg) is not bytes:
                floats.append(arg)
                parts.append(float)
            else:
                parts.append(arg)
        key = tuple(parts)
        try:
            plan = self.plans[key]
        except (KeyError, TypeError):  # An argument that has no hash has a wrong type, as `_plan` will say.
            if len(self.plans) >= MAX_PLANS:
                self.plans.clear()
            plan = self.plans[key] = self._plan(triple(blocks), triple(threads), args, shared_bytes, stream)
        if plan.checked != addresses:
            plan.move_to(addresses)
        for cell, number in zip(plan.floats, floats):
            cell.value = number
        if self.needs_own_record:
            record = self._new_record()
            plan.record.value = record.data_ptr()
        if plan.call and (code := self.launch(*plan.call)):
            self._recover(plan, code)

    def _recover(self, plan: Plan, code: int) -> None:
        raise_any()
        if code not in WRONG_CONTEXT:
            raise driver.DriverError(self.entry_point, code)
        with self.gpu.entered():
            driver.call(self.entry_point, *plan.call)

    def _plan(
        self, grid: list[int], block: list[int], args: tuple[object, ...], shared_bytes: int, stream: int
    ) -> Plan:
        manifest, fields = self.manifest, self.manifest.fields
        raise_any()
        self.gpu.adopt_thread()
        manifest.check_count(args)
        self._check_shape(grid, block, shared_bytes)
        values = [value for pair in zip(manifest.arguments, args) for value in values_of(*pair, self.device)]
        reserved, maps = fields["reserved_shared_bytes"], []
        if tiles := fields.get("tiles"):
            fitting = (
                size for size in tiles["shared_bytes"] if reserved + size <= self.general.max_shared_bytes
            )
            shared_bytes, block = (
                max(fitting, default=tiles["shared_bytes"][0]),
                [self.variant["threads"], 1, 1],
            )
            with self.gpu.entered():
                maps = [
                    (it["slice"], TileMap(it, values, self.variant["target"] == "sm_90a"))
                    for it in tiles["maps"]
                ]
        if reserved + shared_bytes > self.general.max_shared_bytes:
            raise ValueError(f"kernel `{manifest.name}` needs more shared memory than cuda:{self.device} has")
        plan = Plan(fields["parameters"], values, maps)
        plan.record.value = self.record.data_ptr()
        if 0 not in grid + block:
            function, shape, reciprocals = self._choose(guard.Launch(grid, block, shared_bytes, values))
            call = (
                function.handle,
                *shape,
                reserved + shared_bytes,
                ctypes.c_void_p(stream),
                plan.pointers(reciprocals, reserved + shared_bytes),
            )
            plan.call = call if fields["cooperative"] else (*call, None)
        return plan

    def _check_shape(self, grid: list[int], block: list[int], shared_bytes: int) -> None:
        name, fields = self.manifest.name, self.manifest.fields
        if fields["block"] not in (None, block):
            raise ValueError(f"kernel `{name}` needs a block of {fields['block']} threads, not {block}")
        if math.prod(block) > self.general.max_threads:
            raise ValueError(
                f"kernel `{name}` takes at most {self.general.max_threads} threads in a block, not {block}"
            )
        if any(side % cluster for side, cluster in zip(grid, fields["cluster"] or ())):
            raise ValueError(
                f"kernel `{name}` has clusters of {fields['cluster']} blocks, which do not divide {grid}"
            )
        if not 0 <= shared_bytes < 2**30:
            raise ValueError(f"{shared_bytes} is not a size of shared memory")

    def _choose(self, launch: guard.Launch) -> tuple[driver.Function, list[int], bytes]:
        """The entry, its grid and block, and its reciprocals."""
        fast, shape = self.variant.get("fast"), launch.grid + launch.block
        fits = fast and math.prod(launch.block) <= self.fast.max_threads
        if not fits or (reciprocals := guard.evaluate(fast["guard"], launch)) is None:
            return self.general, shape, b""
        is_large = self.coarse and math.prod(shape) >= COARSE_WAVES * self.gpu.resident_threads
        if is_large and (coarse := guard.coarsen(fast["guard"]["coarsening"], launch)):
            return self.coarse, coarse, reciprocals
        return self.fast, shape, reciprocals

    def check(self) -> None:
        if panic := describe_panic(self.manifest.fields, bytes(self.record.tolist())):
            self.record.zero_()
            raise KernelPanic(panic)
