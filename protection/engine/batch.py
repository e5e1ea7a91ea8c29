"""The faces that a method edits at once."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from protection.alignment import CROP
from protection.decoys import Decoys
from protection.progress import Advance
from protection.recognizers.runner import Recognizer

FEATHER = 14
MAX_GRAY_CHROMA = 3 / 255


@dataclass
class Batch:
    crops: Tensor  # N x 3 x 128 x 128, RGB in [0, 1]
    inside: Tensor  # N x 1 x 128 x 128, one where the crop lies on the photo
    landmarks: Tensor  # N x 5 x 2, in pixels of the crop
    generators: list[torch.Generator]  # one a face, so that no result depends on its batch
    surrogates: list[Recognizer]
    decoys: Decoys
    advance: Advance  # takes the share of the batch's work just done

    @cached_property
    def step(self) -> Tensor:
        """The number of the loop's step, from zero, as a tensor of one value."""
        return torch.zeros(1, dtype=torch.long, device=self.crops.device)

    def for_step(self, table: Tensor) -> Tensor:
        """Give this step's row of a table, which repeats."""
        return table.index_select(0, self.step % len(table))[0]

    @cached_property
    def grid(self) -> Tensor:
        """1 x 128 x 128 x 2: each pixel's x and y, from -1 to 1."""
        same = torch.eye(2, 3, device=self.crops.device)[None]
        return functional.affine_grid(same, [1, 1, CROP, CROP], align_corners=False)

    @cached_property
    def window(self) -> Tensor:
        """1 x 1 x 128 x 128: fades an edit to nothing at the crop's edge, so no seam shows."""
        steps = torch.arange(CROP, device=self.crops.device)
        ramp = smooth_step((torch.minimum(steps, CROP - 1 - steps) - 1) / FEATHER)
        return torch.outer(ramp, ramp)[None, None]

    @cached_property
    def gray(self) -> Tensor:
        """N x 1 x 1 x 1: whether a face is black and white, but for a scan's or a JPEG's noise."""
        chroma = self.crops.amax(dim=1, keepdim=True) - self.crops.amin(dim=1, keepdim=True)
        return chroma.mean(dim=(2, 3), keepdim=True) < MAX_GRAY_CHROMA

    def confine(self, change: Tensor) -> Tensor:
        """Fade a change of color out at the edge, and keep it gray on a gray photo."""
        gray = change.mean(dim=1, keepdim=True)
        return torch.where(self.gray, gray, change) * self.window

    def draw_normal(self, *shape: int) -> Tensor:
        draws = [torch.randn(shape, generator=generator) for generator in self.generators]
        return torch.stack(draws).to(self.crops.device)

    def draw_uniform(self, *shape: int) -> Tensor:
        draws = [torch.rand(shape, generator=generator) for generator in self.generators]
        return torch.stack(draws).to(self.crops.device)


def gaussian_matrix(sigma: float, device: torch.device, reach: int = CROP) -> Tensor:
    """128 x 128. A product with it on each side blurs, with a cheap gradient on any device."""
    steps = torch.arange(CROP, device=device)
    offsets = (steps - steps[:, None]).abs()
    weights = torch.exp(-(offsets**2) / (2 * sigma**2)) * (offsets <= min(reach, 6 * sigma))
    return weights / weights.sum(dim=1, keepdim=True)


def smooth_step(values: Tensor) -> Tensor:
    values = values.clamp(0, 1)
    return values * values * (3 - 2 * values)
