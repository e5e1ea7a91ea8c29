"""Fast convolutions on the CPU, for networks whose weights do not change."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def channels_last(images: Tensor) -> Tensor:
    return images.contiguous(memory_format=torch.channels_last)


class FrozenConvolution(nn.Module):
    """A convolution whose gradient is a second forward convolution, both through oneDNN.

    Left to itself, torch picks a kernel by the size of the batch, takes slow ones for the 1 x 1
    and depthwise layers that mobile networks are made of, and keeps every input in memory.
    """

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.stride, self.groups = layer.stride, layer.groups
        self.padding = [int(size) for size in layer.padding]
        self.weight, self.bias = layer.weight, layer.bias
        self.casts: dict[torch.dtype, tuple[Tensor, Tensor | None, Tensor]] = {}

    @staticmethod
    def fits(layer: nn.Module) -> bool:
        if (
            type(layer) is not nn.Conv2d
            or isinstance(layer.padding, str)
            or layer.padding_mode != "zeros"
        ):
            return False
        narrow = all(a < b for a, b in zip(layer.padding, layer.kernel_size, strict=True))
        return narrow and layer.dilation == (1, 1)

    def cast(self, dtype: torch.dtype) -> tuple[Tensor, Tensor | None, Tensor]:
        """Give the weights, the biases, and the weights of the gradient's convolution."""
        if dtype not in self.casts:
            weight = channels_last(self.weight.to(dtype))
            mirrored = weight.unflatten(0, (self.groups, -1)).transpose(1, 2).flatten(0, 1)
            bias = None if self.bias is None else self.bias.to(dtype)
            self.casts[dtype] = weight, bias, channels_last(mirrored.flip(2, 3))
        return self.casts[dtype]

    def forward(self, images: Tensor) -> Tensor:
        if torch.is_autocast_enabled("cpu"):
            images = images.to(torch.get_autocast_dtype("cpu"))
        return Convolve.apply(channels_last(images), self)


class Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, images: Tensor, layer: FrozenConvolution) -> Tensor:
        ctx.layer, ctx.shape = layer, images.shape
        weight, bias, _ = layer.cast(images.dtype)
        return torch.mkldnn_convolution(
            images, weight, bias, layer.padding, layer.stride, (1, 1), layer.groups
        )

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        layer, gradient = ctx.layer, channels_last(gradient)
        weight, _, mirrored = layer.cast(gradient.dtype)
        depthwise, kernel = len(weight) == layer.groups == ctx.shape[1], weight.shape[2:]
        if depthwise and ctx.shape[2:] == kernel and not any(layer.padding):  # One sum of the map
            return gradient * weight.transpose(0, 1), None
        sizes = [ctx.shape[2 + n] + 2 * layer.padding[n] - kernel[n] + 1 for n in (0, 1)]
        if layer.stride != (1, 1):
            if not depthwise:
                extra = [(n - 1) % step for n, step in zip(sizes, layer.stride, strict=True)]
                shape = layer.stride, layer.padding, extra, layer.groups
                return functional.conv_transpose2d(gradient, weight, None, *shape), None
            spread = gradient.new_zeros(len(gradient), *sizes, gradient.shape[1]).movedim(3, 1)
            spread[:, :, :: layer.stride[0], :: layer.stride[1]] = gradient
            gradient = spread
        padding = [k - 1 - p for k, p in zip(kernel, layer.padding, strict=True)]
        options = padding, (1, 1), (1, 1), layer.groups
        return torch.mkldnn_convolution(gradient, mirrored, None, *options), None
