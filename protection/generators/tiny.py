"""The tiny autoencoder TAEF2: RGB in [0, 1], and a 32-channel latent at an eighth of the size."""

from pathlib import Path

import torch
from torch import Tensor, nn

from protection.convolution import channels_last
from protection.generators.base import Generator
from protection.networks import freeze

WIDTH, LATENT = 64, 32


def conv(
    inputs: int = WIDTH, outputs: int = WIDTH, stride: int = 1, bias: bool = True
) -> nn.Module:
    return nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=bias)


class Block(nn.Module):
    def __init__(self, pooled: bool) -> None:
        super().__init__()
        self.conv = nn.Sequential(conv(), nn.ReLU(True), conv(), nn.ReLU(True), conv())
        self.pool = None
        if pooled:
            self.pool = nn.Sequential(
                nn.Conv2d(WIDTH, 4 * WIDTH, 1, bias=False),
                nn.GroupNorm(4, 4 * WIDTH),
                nn.ReLU(),
                nn.Conv2d(4 * WIDTH, WIDTH, 1, bias=False),
            )

    def forward(self, values: Tensor) -> Tensor:
        if self.pool is not None:
            values = values + self.pool(values)
        return self.conv(values).add_(values).relu_()


def blocks(count: int, pooled: bool = False) -> list[nn.Module]:
    return [Block(pooled) for _ in range(count)]


def fill(layers: list[nn.Module], path: Path) -> nn.Module:
    network = nn.Sequential(*layers)
    network.load_state_dict(torch.load(path, map_location="cpu", weights_only=True))
    return freeze(network)


class TinyAutoencoder(Generator):
    def __init__(self, encoder: Path, decoder: Path) -> None:
        down = [conv(3), *blocks(1)]
        for pooled in False, False, True:
            down += [conv(stride=2, bias=False), *blocks(3, pooled)]
        self.encoder = fill([*down, conv(outputs=LATENT)], encoder)
        # The file's layer 0 is the soft clamp, which `decode` applies.
        up = [nn.Identity(), conv(LATENT), nn.ReLU(), *blocks(3, pooled=True)]
        for count in 3, 3, 1:
            up += [nn.Upsample(scale_factor=2), conv(bias=False), *blocks(count)]
        self.decoder = fill([*up, conv(outputs=3)], decoder)

    def encode(self, images: Tensor) -> Tensor:
        return self.encoder(channels_last(images))

    def decode(self, latent: Tensor) -> Tensor:
        return self.decoder(channels_last(3 * torch.tanh(latent / 3)))
