"""Where models run."""

import functools
import os

import torch
from torch import nn

from protection.errors import UserError, suggest


@functools.cache
def choose_device() -> torch.device:
    """Take CUDA, then MPS, then the CPU, unless FACESTUDY_DEVICE names one."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if present:
        present.insert(0, "cuda")
    if torch.backends.mps.is_available():
        present.append("mps")
    present.append("cpu")
    name = os.environ.get("FACESTUDY_DEVICE", "").lower() or present[0]
    if name not in present:
        raise UserError(f"FACESTUDY_DEVICE: there is no '{name}' here. {suggest(name, present)}")
    return torch.device(name)


def freeze(network: nn.Module) -> nn.Module:
    """Make a network ready to pass gradients to its input, on the chosen device."""
    network = network.eval().requires_grad_(False).float()
    return network.to(choose_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]


def channels_last(images: torch.Tensor) -> torch.Tensor:
    return images.contiguous(memory_format=torch.channels_last)
