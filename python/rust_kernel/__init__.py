"""Runs kernels that `Kernel::export` wrote on PyTorch tensors. It needs only PyTorch and an NVIDIA driver."""

from .driver import DriverError
from .kernel import Kernel
from .op import custom_op
from .panics import KernelPanic

__all__ = ["DriverError", "Kernel", "KernelPanic", "custom_op"]
