"""A recognizer that learns in minutes: a small network in front of a trained, frozen one.

It is given no subset. It weighs a sample's channels by how they correlate, sums them along rows
and columns (they are differences of pixels), and draws a gray face for the network behind it.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from protection.device import mixed_precision
from protection.partialface.layers import MIDDLE, UNet, measure_amplitude
from protection.partialface.transform import SIDE, to_crops, to_planes
from protection.recognizers.runner import Recognizer

SUMS = ((False, True), (True, False), (True, True), (True, True))  # down, and across
WAVES = 16  # A channel's gain swings across the face, as the blocks drift against the pixels.
REACH = 12  # of a sum, in pixels


def standardize(faces: Tensor) -> Tensor:
    """Give the gray faces that an adapter should draw, N x 1 x 112 x 112."""
    gray = to_planes(faces)[:, :1]
    deviation, mean = torch.std_mean(gray[MIDDLE], dim=(2, 3), keepdim=True)
    return (gray - mean) / (deviation + 3)


class Adapter(nn.Module):
    waves: Tensor
    sums: Tensor

    def __init__(self, width: int, base: Recognizer) -> None:
        super().__init__()
        self.base = base
        clues, gains = width * (width + 1), nn.Linear(256, len(SUMS) * width * (2 * WAVES + 1))
        nn.init.normal_(gains.weight, std=0.004)
        nn.init.zeros_(gains.bias)
        hidden = nn.Linear(clues, 256), nn.SiLU(), nn.Linear(256, 256), nn.SiLU()
        self.weigh = nn.Sequential(nn.BatchNorm1d(clues), *hidden, gains)
        self.unet = UNet(len(SUMS), 1, (24, 32, 48, 64))
        places = torch.arange(SIDE)
        waves = torch.cos(math.pi * torch.arange(WAVES)[:, None] * (places + 0.5) / SIDE)
        offsets = places[:, None] - places
        summing, same = offsets.sign() * torch.exp(-offsets.abs() / REACH) / 3, torch.eye(SIDE)
        sums = [torch.stack([summing if along else same for along in each]) for each in SUMS]
        self.register_buffer("waves", waves, persistent=False)
        self.register_buffer("sums", torch.stack(sums), persistent=False)

    def draw(self, channels: Tensor) -> Tensor:
        amplitude = measure_amplitude(channels)
        gray, sizes = channels[:, :1] / amplitude, amplitude.flatten(1).log()
        middle = gray[:, 0][MIDDLE].flatten(2)
        middle = functional.normalize(middle / (middle.abs() + 1e-3).sqrt(), dim=2)
        clues = (middle @ middle.mT).flatten(1), sizes - sizes.mean(dim=1, keepdim=True)
        gains = self.weigh(torch.cat(clues, dim=1)).unflatten(1, (len(SUMS), sizes.shape[1], -1))
        down, across, weights = gains.split([WAVES, WAVES, 1], dim=-1)
        down, across = (1 + down @ self.waves) * weights, 1 + across @ self.waves
        mixed = (gray * down[..., None] * across[..., None, :]).sum(dim=2)
        summed = self.sums[:, 0] @ mixed @ self.sums[:, 1].mT
        if self.training:
            with mixed_precision():
                detail = self.unet(summed)
        else:
            detail = self.unet(summed)
        return detail + 0.3 * summed.sum(dim=1, keepdim=True)

    def embed(self, drawn: Tensor) -> Tensor:
        faces = (drawn * 35 + 135).expand(-1, 3, -1, -1)  # a usual contrast and brightness
        return self.base.embed(to_crops(faces), quick=self.training)

    def forward(self, channels: Tensor) -> Tensor:
        return self.embed(self.draw(channels))
