"""StyleGAN2 (Karras et al. 2020) in W+, run on the tensors of the usual PyTorch checkpoint."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from protection.alignment import CROP, fit_alignment, list_points, move_points
from protection.device import choose_device
from protection.generators.base import Generator

MAPPING_RATE = 0.01  # The mapping's weights are stored this many times too large.
MEAN_SAMPLES = 4096
# FFHQ's mean eyes, nose and corners of the mouth, in widths of its image.
FFHQ_LANDMARKS = np.array(
    [(0.3769, 0.4686), (0.6229, 0.4691), (0.5012, 0.6133), (0.3931, 0.7254), (0.6115, 0.7249)]
)
SAMPLED = 256  # Larger images are averaged down to this before the crop is cut from them.


def activate(values: Tensor) -> Tensor:
    return functional.leaky_relu(values, 0.2) * math.sqrt(2)


def smooth(images: Tensor, kernel: Tensor, before: int, after: int) -> Tensor:
    channels = images.shape[1]
    kernels = kernel.flip(0, 1).expand(channels, 1, -1, -1)
    return functional.conv2d(functional.pad(images, (before, after) * 2), kernels, groups=channels)


class Network:
    """Weights are stored at unit scale, and divided by the root of their fan-in as they run."""

    def __init__(self, state: Mapping[str, Tensor]) -> None:
        self.state = {key: values.float().to(choose_device()) for key, values in state.items()}
        self.depth = sum(key.startswith("style.") and key.endswith(".bias") for key in state)
        self.blocks = sum(
            key.startswith("to_rgbs.") and key.endswith("conv.weight") for key in state
        )
        self.width = state["style.1.weight"].shape[1]
        self.styles = 2 * self.blocks + 2

    def linear(self, values: Tensor, name: str, rate: float = 1) -> Tensor:
        weight, bias = self.state[f"{name}.weight"], self.state[f"{name}.bias"]
        return functional.linear(values, weight * (rate / math.sqrt(weight.shape[1])), bias * rate)

    def map(self, noise: Tensor) -> Tensor:
        values = noise * (noise.square().mean(dim=-1, keepdim=True) + 1e-8).rsqrt()
        for layer in range(1, self.depth + 1):
            values = activate(self.linear(values, f"style.{layer}", MAPPING_RATE))
        return values

    def modulate(self, images: Tensor, style: Tensor, name: str) -> tuple[Tensor, Tensor]:
        """Convolve, and give each output's gain too. Scaling the images spares a weight a face."""
        weight = self.state[f"{name}.conv.weight"][0]
        scales = self.linear(style, f"{name}.conv.modulation") / math.sqrt(weight[0].numel())
        images = images * scales[..., None, None]
        if (kernel := self.state.get(f"{name}.conv.blur.kernel")) is not None:
            images = functional.conv_transpose2d(images, weight.transpose(0, 1), stride=2)
            images = smooth(images, kernel, 1, 1)
        else:
            images = functional.conv2d(images, weight, padding=weight.shape[-1] // 2)
        return images, scales.square() @ weight.square().sum(dim=(2, 3)).T

    def convolve(self, images: Tensor, style: Tensor, name: str, layer: int) -> Tensor:
        images, power = self.modulate(images, style, name)
        noise = self.state[f"{name}.noise.weight"] * self.state[f"noises.noise_{layer}"]
        bias = self.state[f"{name}.activate.bias"][:, None, None]
        return activate(images * (power + 1e-8).rsqrt()[..., None, None] + noise + bias)

    def paint(self, images: Tensor, style: Tensor, name: str) -> Tensor:
        return self.modulate(images, style, name)[0].float() + self.state[f"{name}.bias"]

    def synthesize(self, styles: Tensor) -> Tensor:
        """From N x styles x width, give images from -1 to 1."""
        images = self.state["input.input"].expand(len(styles), -1, -1, -1)
        images = self.convolve(images, styles[:, 0], "conv1", 0)
        colors = self.paint(images, styles[:, 1], "to_rgb1")
        for block in range(self.blocks):
            for layer in 2 * block + 1, 2 * block + 2:
                images = self.convolve(images, styles[:, layer], f"convs.{layer - 1}", layer)
            kernel = self.state[f"to_rgbs.{block}.upsample.kernel"].expand(3, 1, -1, -1)
            colors = functional.conv_transpose2d(colors, kernel, stride=2, padding=1, groups=3)
            colors = colors + self.paint(images, styles[:, 2 * block + 3], f"to_rgbs.{block}")
        return colors


class StyleGan(Generator):
    """It has no encoder, so every face starts from the average one."""

    def __init__(self, path: Path) -> None:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        self.network, device = Network(checkpoint["g_ema"]), choose_device()
        if "latent_avg" in checkpoint:
            self.average = checkpoint["latent_avg"].float().to(device).view(-1)
        else:
            seeded = torch.Generator().manual_seed(0)
            noise = torch.randn(MEAN_SAMPLES, self.network.width, generator=seeded)
            self.average = self.network.map(noise.to(device)).mean(dim=0)
        # It draws FFHQ's wider frame, from which our crop is cut.
        matrix = fit_alignment(FFHQ_LANDMARKS * SAMPLED - 0.5)
        points = move_points(list_points((0, 0, CROP, CROP)), matrix)
        self.grid = (points / SAMPLED * 2 - 1).to(device)

    def encode(self, images: Tensor) -> Tensor:
        return self.average.repeat(len(images), self.network.styles, 1)

    def map_noise(self, noise: Tensor) -> Tensor:
        return self.network.map(noise[:, :1]).repeat(1, self.network.styles, 1)

    def decode(self, latent: Tensor) -> Tensor:
        images = self.network.synthesize(latent)
        images = functional.avg_pool2d(images, max(1, images.shape[-1] // SAMPLED))
        grid = self.grid.expand(len(images), -1, -1, -1)
        return (functional.grid_sample(images, grid, "bilinear", "border", False) + 1) / 2
