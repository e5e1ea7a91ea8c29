"""Edit spaces: what a method may change. Each turns its parameters into an edit."""

import functools
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from protection.alignment import CROP, Edit
from protection.engine.batch import Batch


class Pixels:
    """Every pixel, moved in tanh space so that it stays in range, by at most `limit`."""

    def __init__(self, batch: Batch, limit: float) -> None:
        self.batch, self.limit = batch, limit
        self.start = torch.atanh((batch.crops * 2 - 1) * 0.999)
        # At the original itself, the distance from the original has no gradient.
        self.parameters = [(batch.draw_normal(3, CROP, CROP) * 0.002).requires_grad_()]

    def make_edit(self) -> Edit:
        change = (torch.tanh(self.start + self.parameters[0]) + 1) / 2 - self.batch.crops
        return Edit(offset=self.batch.confine(change.clamp(-self.limit, self.limit)))


class Generator(Protocol):
    def encode(self, images: Tensor) -> Tensor: ...

    def decode(self, latent: Tensor) -> Tensor: ...


class Latent:
    """A generator's latent, starting from the encoder's or from noise."""

    def __init__(self, batch: Batch, generator: Generator, random_start: bool) -> None:
        self.batch, self.generator = batch, generator
        latent = generator.encode(batch.crops)
        if random_start:
            latent = batch.draw_normal(*latent.shape[1:])
        self.parameters = [latent.requires_grad_()]

    def make_edit(self) -> Edit:
        images = self.generator.decode(self.parameters[0]).clamp(0, 1)
        return Edit(offset=self.batch.confine(images - self.batch.crops))


class WarpAndShade:
    """What a retoucher changes: shape, light and shade, and a faint tint, all smoothly."""

    # Cells a side, and what one unit of parameter does: in half-widths, or in log intensity.
    WARP = {8: 0.002, 16: 0.0015}
    SHADE = {8: 0.006, 16: 0.006, 32: 0.006, 64: 0.006}
    TINT = {8: 0.002, 16: 0.002}

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.warp, self.shade, self.tint = (
            [
                ((batch.draw_normal(channels, cells, cells) * 0.1).requires_grad_(), unit)
                for cells, unit in levels.items()
            ]
            for channels, levels in ((2, self.WARP), (1, self.SHADE), (3, self.TINT))
        )
        self.parameters = [values for values, _ in self.warp + self.shade + self.tint]

    def make_edit(self) -> Edit:
        light = self.batch.confine(add_levels(self.shade) + add_levels(self.tint))
        return Edit(flow=add_levels(self.warp) * self.batch.window, gain=torch.expm1(light))


def add_levels(levels: list[tuple[Tensor, float]]) -> Tensor:
    fields = []
    for values, unit in levels:
        matrix = bicubic_matrix(values.shape[-1], values.device)
        fields.append(matrix @ (values * unit) @ matrix.T)
    return functools.reduce(torch.add, fields)


@functools.cache
def bicubic_matrix(cells: int, device: torch.device) -> Tensor:
    """128 x cells. Two products with it enlarge a field, with a cheap gradient on any device."""
    basis = torch.eye(cells)[None, None]
    return functional.interpolate(basis, (CROP, cells), mode="bicubic")[0, 0].to(device)
