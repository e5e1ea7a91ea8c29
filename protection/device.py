"""Where models run, and in what precision."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import torch

from protection.errors import UserError, suggest

Model = TypeVar("Model")

ASSIGNED = threading.local()  # A worker thread keeps its device here.


@functools.cache
def list_devices() -> list[torch.device]:
    """Take every CUDA device, else MPS, else the CPU, unless FACESTUDY_DEVICE names one."""
    cuda = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cuda"] * bool(cuda) + cuda + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    name = os.environ.get("FACESTUDY_DEVICE", "").lower() or present[0]
    if name not in present:
        raise UserError(f"FACESTUDY_DEVICE: there is no '{name}' here. {suggest(name, present)}")
    return [torch.device(each) for each in (cuda if name == "cuda" else [name])]


def choose_device() -> torch.device:
    """Give this thread's device."""
    return getattr(ASSIGNED, "device", None) or list_devices()[0]


def once_per_device(load: Callable[..., Model]) -> Callable[..., Model]:
    """Keep what a function loads, for each device. Workers that ask at once wait for the first."""
    loaded: dict[Hashable, Model] = {}
    lock = threading.RLock()

    @functools.wraps(load)
    def fetch(*arguments: Hashable) -> Model:
        key = choose_device(), arguments
        with lock:
            if key not in loaded:
                loaded[key] = load(*arguments)
            return loaded[key]

    return fetch


def has_fast_bfloat16(device: torch.device) -> bool:
    precision = os.environ.get("FACESTUDY_PRECISION", "").lower() or "mixed"
    if precision not in ("mixed", "float32"):
        hint = suggest(precision, ["mixed", "float32"])
        raise UserError(f"FACESTUDY_PRECISION: '{precision}' is not valid. {hint}")
    if precision == "float32":
        return False
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def mixed_precision() -> contextlib.AbstractContextManager[Any]:
    """Run networks in bfloat16 where the hardware has it. For optimizing, never for measuring."""
    device = choose_device()
    if not has_fast_bfloat16(device):
        return contextlib.nullcontext()
    return torch.autocast(device.type, torch.bfloat16, cache_enabled=False)
