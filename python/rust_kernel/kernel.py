"""Launches that wait, and leave the GPU usable after a panic."""

from pathlib import Path

import torch

from .arguments import Extent
from .launcher import Launcher
from .manifest import Manifest


class Kernel:
    """An exported kernel on the current GPU. Its launches share a fault record, so keep them to one stream."""

    def __init__(self, manifest: str | Path) -> None:
        self._launcher = Launcher(Manifest(manifest), torch.cuda.current_device(), ends_context=False)
        self.manifest = self._launcher.manifest.fields

    def launch(
        self, blocks: Extent, threads: Extent, *args: object, shared_bytes: int = 0, check: bool = True
    ) -> None:
        """Runs the kernel on PyTorch's current stream. A slice or a view is a tensor, and an array or a struct is bytes.

        PyTorch's reads know nothing of a panic, so this waits and raises it. With `check=False` it only queues
        the kernel, and you call `check` before you read the results.
        """
        self._launcher.queue(blocks, threads, args, shared_bytes)
        if check:
            self.check()

    def check(self) -> None:
        """Waits for the current stream, and raises the first panic since the last call."""
        self._launcher.check()
