"""Edits that hide a face from people too, and need no optimization."""

import torch
from torch import Tensor
from torch.nn import functional

from protection.alignment import CROP, Edit
from protection.engine.batch import Batch, smooth_step


def blur(batch: Batch, sigma: float) -> Edit:
    steps = torch.arange(CROP, device=batch.crops.device)
    weights = torch.exp(-((steps - steps[:, None]) ** 2) / (2 * sigma**2))
    return cover_face(batch, weights)


def pixelate(batch: Batch, cells: int) -> Edit:
    cell = torch.arange(CROP, device=batch.crops.device) * cells // CROP
    return cover_face(batch, (cell == cell[:, None]).float())


def cover_face(batch: Batch, weights: Tensor) -> Edit:
    """Replace an oval by local averages. Adding a difference would keep a large photo's detail."""
    total, area = (weights @ values @ weights.T for values in (batch.crops, batch.inside))
    same = torch.eye(2, 3, device=weights.device)[None]
    grid = functional.affine_grid(same, [1, 1, CROP, CROP], align_corners=False)
    oval = smooth_step((0.97 - grid.norm(p=3, dim=-1)) / 0.15)[None]
    batch.advance(1)
    return Edit(gain=-oval.expand_as(total), offset=oval * total / area.clamp(min=1e-6))
