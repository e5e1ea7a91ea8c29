"""The faces that a method edits at once."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from protection.alignment import CROP
from protection.decoys import Decoys
from protection.progress import Advance
from protection.recognizers.runner import Recognizer

FEATHER = 14


@dataclass
class Batch:
    crops: Tensor  # N x 3 x 128 x 128, RGB in [0, 1]
    inside: Tensor  # N x 1 x 128 x 128, one where the crop lies on the photo
    gray: Tensor  # N, true where the photo has no color
    generators: list[torch.Generator]  # one a face, so that no result depends on its batch
    surrogates: list[Recognizer]
    decoys: Decoys
    advance: Advance  # takes the share of the batch's work just done

    @cached_property
    def window(self) -> Tensor:
        """1 x 1 x 128 x 128: fades an edit to nothing at the crop's edge, so no seam shows."""
        steps = torch.arange(CROP, device=self.crops.device)
        ramp = smooth_step((torch.minimum(steps, CROP - 1 - steps) - 1) / FEATHER)
        return torch.outer(ramp, ramp)[None, None]

    def confine(self, change: Tensor) -> Tensor:
        """Fade a change of color out at the edge, and keep it gray on a gray photo."""
        gray = change.mean(dim=1, keepdim=True)
        return torch.where(self.gray.view(-1, 1, 1, 1), gray, change) * self.window

    def draw_normal(self, *shape: int) -> Tensor:
        draws = [torch.randn(shape, generator=generator) for generator in self.generators]
        return torch.stack(draws).to(self.crops.device)

    def draw_uniform(self, *shape: int) -> Tensor:
        draws = [torch.rand(shape, generator=generator) for generator in self.generators]
        return torch.stack(draws).to(self.crops.device)


def smooth_step(values: Tensor) -> Tensor:
    values = values.clamp(0, 1)
    return values * values * (3 - 2 * values)
