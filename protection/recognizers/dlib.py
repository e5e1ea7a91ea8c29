"""dlib's ResNet in torch, read from dlib's own file so that gradients pass through it."""

import math
import re
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

LAYER_NAME = re.compile(rb"\x01\x05con_\d|\x01\x07affine_|\x01\x04fc_2")


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.place = 0

    def seek_layer(self) -> None:
        match = LAYER_NAME.search(self.data, self.place)
        if not match:
            raise ValueError("the file ends before the last layer")
        self.place = match.end()

    def read_integers(self, count: int) -> list[int]:
        values = []
        for _ in range(count):
            start = self.place + 1
            self.place = start + (self.data[self.place] & 0x0F)
            values.append(int.from_bytes(self.data[start : self.place], "little"))
        return values

    def read_tensor(self) -> Tensor:
        count = math.prod(self.read_integers(5)[1:])
        values = np.frombuffer(self.data, "<f4", count, self.place)
        self.place += values.nbytes
        return torch.tensor(values)

    def read_convolution(self) -> nn.Conv2d:
        """Read a convolution, and fold the affine layer that follows into it."""
        self.seek_layer()
        values = self.read_tensor()
        filters, rows, columns, stride, _, padding, _ = self.read_integers(7)
        weight, bias = values[:-filters].view(filters, -1, rows, columns), values[-filters:]
        self.seek_layer()
        scale, shift = self.read_tensor().view(2, filters)
        layer = nn.Conv2d(weight.shape[1], filters, (rows, columns), stride, padding)
        layer.load_state_dict(
            {"weight": weight * scale.view(-1, 1, 1, 1), "bias": bias * scale + shift}
        )
        return layer

    def read_linear(self) -> nn.Linear:
        self.seek_layer()
        outputs, inputs = self.read_integers(2)
        layer = nn.Linear(inputs, outputs, bias=False)
        layer.load_state_dict({"weight": self.read_tensor().view(inputs, outputs).T})
        return layer


class Residual(nn.Module):
    def __init__(self, first: nn.Conv2d, second: nn.Conv2d) -> None:
        super().__init__()
        self.branch = nn.Sequential(first, nn.ReLU(inplace=True), second)
        self.relu = nn.ReLU(inplace=True)
        self.halves = first.stride[0] == 2

    def forward(self, skip: Tensor) -> Tensor:
        branch = self.branch(skip)
        if self.halves:
            skip = functional.avg_pool2d(skip, 2)
            shape = [max(pair) for pair in zip(skip.shape, branch.shape, strict=True)]
            skip, branch = pad_to(skip, shape), pad_to(branch, shape)
        return self.relu(skip + branch)


def pad_to(images: Tensor, shape: list[int]) -> Tensor:
    channels, rows, columns = (shape[axis] - images.shape[axis] for axis in (1, 2, 3))
    return functional.pad(images, (0, columns, 0, rows, 0, channels))


def load_dlib(path: Path) -> nn.Module:
    reader = Reader(path.read_bytes())
    return nn.Sequential(
        reader.read_convolution(),
        nn.MaxPool2d(3, 2),
        nn.ReLU(),  # It commutes with the pooling, and has a quarter of the work after it.
        *(Residual(reader.read_convolution(), reader.read_convolution()) for _ in range(14)),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        reader.read_linear(),
    )
