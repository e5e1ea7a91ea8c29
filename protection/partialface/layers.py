"""The paper's networks: IR ResNets that recognize, and a U-Net and a decoder that recover."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from protection.convolution import channels_last

MIDDLE = (..., slice(24, 104), slice(24, 88))  # of a face, clear of any black beyond the photo
IR_BLOCKS = {"ir18": (2, 2, 2, 2), "ir50": (3, 4, 14, 3)}
IR_WIDTH = 512


def measure_amplitude(channels: Tensor) -> Tensor:
    """N x 1 x C x 1 x 1, by the first plane. Channels differ in it a thousandfold."""
    return channels[:, :1][MIDDLE].abs().mean(dim=(3, 4), keepdim=True) + 1e-6


def level_channels(channels: Tensor) -> Tensor:
    """From N x 3 x C x H x W to N x 3C x H x W, with like amplitudes and no wild values."""
    levelled = (channels / measure_amplitude(channels)).flatten(1, 2)
    return channels_last(levelled.clamp(-30, 30))


def make_layer(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """Its first and last layers work on 2 x 2 cells, which quarters their cost."""

    def __init__(self, inputs: int, outputs: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        pairs = list(itertools.pairwise(widths))
        self.enter = make_layer(4 * inputs, widths[0])
        self.down = nn.ModuleList(make_layer(a, b, stride=2) for a, b in pairs)
        self.up = nn.ModuleList(make_layer(a + b, a) for a, b in reversed(pairs))
        self.leave = nn.Conv2d(widths[0], 4 * outputs, 3, padding=1)

    def forward(self, images: Tensor) -> Tensor:
        values, skips = self.enter(channels_last(functional.pixel_unshuffle(images, 2))), []
        for layer in self.down:
            skips.append(values)
            values = layer(values)
        for layer in self.up:
            values = layer(torch.cat([skips.pop(), functional.interpolate(values, None, 2)], dim=1))
        return functional.pixel_shuffle(self.leave(values), 2).float()


class Recovery(nn.Module):
    """From channels to faces, N x 3 x 112 x 112 RGB around 0 to 255."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.unet = UNet(3 * width, 3, (48, 64, 96, 128))

    def forward(self, channels: Tensor) -> Tensor:
        return self.unet(level_channels(channels)) * 64 + 128


class Inversion(nn.Module):
    """From unit embeddings to faces, as `Recovery` gives them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        layers = [nn.Linear(width, 128 * 7 * 7), nn.Unflatten(1, (128, 7, 7))]
        for inputs, outputs in itertools.pairwise((128, 96, 64, 32)):
            layers += [nn.Upsample(scale_factor=2), make_layer(inputs, outputs)]
        self.layers = nn.Sequential(*layers, nn.Conv2d(32, 12, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, embeddings: Tensor) -> Tensor:
        return self.layers(embeddings * embeddings.shape[1] ** 0.5).float() * 64 + 128


class IrBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            nn.BatchNorm2d(inputs),
            nn.Conv2d(inputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.PReLU(outputs),
            nn.Conv2d(outputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        shortcut = nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
        self.skip = nn.Sequential(*shortcut) if stride > 1 else nn.Identity()

    def forward(self, values: Tensor) -> Tensor:
        return self.branch(values) + self.skip(values)


class IrNet(nn.Module):
    """ArcFace's ResNet (Deng et al. 2019). Only its first convolution knows of channels."""

    def __init__(self, width: int, kind: str) -> None:
        super().__init__()
        layers = [nn.Conv2d(3 * width, 64, 3, 1, 1, bias=False), nn.BatchNorm2d(64), nn.PReLU(64)]
        stages = itertools.pairwise((64, 64, 128, 256, 512))
        for (inputs, outputs), count in zip(stages, IR_BLOCKS[kind], strict=True):
            layers.append(IrBlock(inputs, outputs, stride=2))
            layers += [IrBlock(outputs, outputs, stride=1) for _ in range(count - 1)]
        layers += [nn.BatchNorm2d(512), nn.Flatten(), nn.Linear(512 * 7 * 7, IR_WIDTH)]
        self.layers = nn.Sequential(*layers, nn.BatchNorm1d(IR_WIDTH))

    def forward(self, channels: Tensor) -> Tensor:
        return functional.normalize(self.layers(level_channels(channels)).float())
