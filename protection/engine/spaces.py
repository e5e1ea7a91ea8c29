"""Edit spaces: what a method may change. Each turns its parameters into an edit."""

import functools

import torch
from torch import Tensor
from torch.nn import functional

from protection.alignment import CROP, Edit
from protection.device import mixed_precision
from protection.engine.batch import Batch
from protection.generators.base import Generator


class Pixels:
    """Every pixel, starting from noise: at the original, a distance from it has no gradient."""

    def __init__(self, batch: Batch, noise: float) -> None:
        self.batch, self.parameters = batch, batch.draw_normal(3, CROP, CROP) * noise

    def make_edit(self) -> Edit:
        return Edit(offset=self.batch.confine(self.parameters))


class BoundedPixels(Pixels):
    """Every pixel, moved in tanh space so that it stays in range, by at most `limit`."""

    def __init__(self, batch: Batch, limit: float) -> None:
        super().__init__(batch, noise=0.002)
        self.limit, self.start = limit, torch.atanh((batch.crops * 2 - 1) * 0.999)

    def make_edit(self) -> Edit:
        change = (torch.tanh(self.start + self.parameters) + 1) / 2 - self.batch.crops
        return Edit(offset=self.batch.confine(change.clamp(-self.limit, self.limit)))


class Latent:
    """A generator's latent, starting from the encoder's or from noise."""

    def __init__(self, batch: Batch, generator: Generator, size: int, random_start: bool) -> None:
        self.batch, self.generator = batch, generator
        self.parameters = generator.encode(resize(batch.crops, size))
        if random_start:
            self.parameters = generator.map_noise(batch.draw_normal(*self.parameters.shape[1:]))

    def make_edit(self) -> Edit:
        # The loop's images may be rough, but the last one is pasted into the photo.
        if torch.is_grad_enabled():
            with mixed_precision():
                images = self.generator.decode(self.parameters).float()
        else:
            images = self.generator.decode(self.parameters)
        images = resize(images, CROP).clamp(0, 1)
        return Edit(offset=self.batch.confine(images - self.batch.crops))


class WarpAndShade:
    """What a retoucher changes: shape, and light and shade. Color would look like a rash."""

    # Cells a side, and what one unit of parameter does: in half-widths, or in log intensity.
    WARP = {8: 0.002, 16: 0.0015, 32: 0.001}
    SHADE = {8: 0.006, 16: 0.006, 32: 0.006, 64: 0.006}

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.counts = [2 * cells**2 for cells in self.WARP] + [cells**2 for cells in self.SHADE]
        self.parameters = batch.draw_normal(sum(self.counts)) * 0.1

    def make_edit(self) -> Edit:
        levels = self.parameters.split(self.counts, dim=1)
        flow = add_levels(levels[: len(self.WARP)], self.WARP)
        light = add_levels(levels[len(self.WARP) :], self.SHADE)
        return Edit(flow=flow * self.batch.window, gain=torch.expm1(light * self.batch.window))


def add_levels(levels: tuple[Tensor, ...], units: dict[int, float]) -> Tensor:
    """Enlarge square fields to the crop, and add them up."""
    matrices = [bicubic_matrix(cells, CROP, levels[0].device) for cells in units]
    rows = [
        (values * unit).unflatten(1, (-1, cells, cells)) @ matrix.T
        for values, matrix, (cells, unit) in zip(levels, matrices, units.items(), strict=True)
    ]
    return torch.cat(matrices, dim=1) @ torch.cat(rows, dim=2)


def resize(images: Tensor, size: int) -> Tensor:
    if images.shape[-1] == size:
        return images
    matrix = bicubic_matrix(images.shape[-1], size, images.device)
    return matrix @ images @ matrix.T


@functools.cache
def bicubic_matrix(before: int, after: int, device: torch.device) -> Tensor:
    """After x before. A product with it on each side resizes a square."""
    basis = torch.eye(before)[None, None]
    resized = functional.interpolate(
        basis, (after, before), mode="bicubic", antialias=after < before
    )
    return resized[0, 0].to(device)
