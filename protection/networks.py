"""Making a trained network fast at its one job here: passing gradients back to its input."""

import contextlib
import math
from collections.abc import Callable, Iterator
from contextvars import ContextVar

import torch
from torch import Tensor, nn

from protection.convolution import FrozenConvolution, channels_last
from protection.device import choose_device

Rectify = Callable[[Tensor, float], Tensor]  # takes the values and their upper limit

RECTIFY: ContextVar[Rectify | None] = ContextVar("rectify", default=None)


def freeze(network: nn.Module) -> nn.Module:
    """Fix a network's weights in float32, on this thread's device."""
    return tune(network.eval().requires_grad_(False).float().to(choose_device()))


def tune(network: nn.Module) -> nn.Module:
    for values in network.parameters():
        if values.ndim == 4:
            values.data = channels_last(values.data)
    if choose_device().type == "cpu" and torch.backends.mkldnn.is_available():
        replace_layers(network, lambda x: FrozenConvolution(x) if FrozenConvolution.fits(x) else x)
    return network


def replace_layers(network: nn.Module, replace: Callable[..., nn.Module]) -> None:
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            setattr(parent, name, replace(layer))


def fold_batch_norms(network: nn.Module) -> nn.Module:
    """Merge each batch norm into the convolution before it."""
    from torch.fx.experimental.optimization import fuse

    if not any(isinstance(layer, nn.BatchNorm2d) for layer in network.modules()):
        return network
    traced = isinstance(network, torch.fx.GraphModule)
    return fuse(network.eval(), inplace=True, no_trace=traced)


class Rectifier(nn.Module):
    """A ReLU or ReLU6 that `replace_rectifiers` can take over."""

    def __init__(self, layer: nn.ReLU | nn.ReLU6) -> None:
        super().__init__()
        self.layer, self.top = layer, 6 if isinstance(layer, nn.ReLU6) else math.inf

    def forward(self, values: Tensor) -> Tensor:
        rectify = RECTIFY.get()
        return rectify(values, self.top) if rectify else self.layer(values)


def open_rectifiers(network: nn.Module) -> None:
    replace_layers(network, lambda x: Rectifier(x) if isinstance(x, nn.ReLU | nn.ReLU6) else x)


@contextlib.contextmanager
def replace_rectifiers(rectify: Rectify) -> Iterator[None]:
    """This holds for the caller's thread alone: other workers share the network."""
    token = RECTIFY.set(rectify)
    try:
        yield
    finally:
        RECTIFY.reset(token)
