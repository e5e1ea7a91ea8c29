"""Edits that hide a face from people too, and need no optimization."""

import torch
from torch import Tensor

from protection.alignment import CROP, Edit
from protection.engine.batch import Batch, gaussian_matrix, smooth_step

NEAREST_POSES = 4
LIGHT_SIGMA = 9  # What is smoother than this, in pixels, is the photo's light and not its face.


def blur(batch: Batch, sigma: float) -> Edit:
    weights = gaussian_matrix(sigma, batch.crops.device)
    return cover(batch, draw_oval(batch), average(batch.crops, batch.inside, weights))


def pixelate(batch: Batch, cells: int) -> Edit:
    cell = torch.arange(CROP, device=batch.crops.device) * cells // CROP
    weights = (cell == cell[:, None]).float()
    return cover(batch, draw_oval(batch), average(batch.crops, batch.inside, weights))


def anonymize(batch: Batch, blend: float) -> Edit:
    """Blend in a stranger in a similar pose, in the photo's own light and color."""
    strangers, device = batch.decoys.list_strangers(), batch.crops.device
    poses = torch.stack([each.landmarks for each in strangers]).to(device)
    distances = (batch.landmarks[:, None] - poses).square().sum(dim=(2, 3))
    count = min(NEAREST_POSES, len(strangers))
    nearest = distances.topk(count, largest=False).indices
    chosen = nearest.gather(1, (batch.draw_uniform(1) * count).long())[:, 0].tolist()
    donors = torch.stack([strangers[row].crop for row in chosen]).to(device)
    inside = torch.stack([strangers[row].inside for row in chosen]).to(device)
    near = gaussian_matrix(2, device)
    face = torch.minimum(outline_face(batch, batch.landmarks), outline_face(batch, poses[chosen]))
    face = face * smooth_step(near @ inside @ near.T * 2 - 1)
    weights = gaussian_matrix(LIGHT_SIGMA, device)
    light, theirs = (
        average(crops, face * batch.inside, weights) for crops in (batch.crops, donors)
    )
    features = (donors + 0.1) / (theirs + 0.1)
    features = torch.where(batch.gray, features.mean(dim=1, keepdim=True), features)
    return cover(batch, face * blend, ((light + 0.1) * features - 0.1).clamp(0, 1))


def outline_face(batch: Batch, landmarks: Tensor) -> Tensor:
    """N x 1 x 128 x 128: from brows to chin, and narrower on the side that a face turns to."""
    left, right, nose = (landmarks[:, :3, 0, None, None] / (CROP / 2) - 1).unbind(dim=1)
    turn = (2 * nose - left - right) / (right - left).clamp(min=0.1)
    left, right = (
        left - 0.36 * (1 + turn).clamp(0.3, 1.2),
        right + 0.36 * (1 - turn).clamp(0.3, 1.2),
    )
    x = (2 * batch.grid[..., 0] - left - right) / (right - left).clamp(min=0.3)
    y = (batch.grid[..., 1] - 0.12) / 0.76
    return smooth_step((1 - (x.abs() ** 2.5 + y.abs() ** 2.5) ** 0.4) / 0.22)[:, None]


def draw_oval(batch: Batch) -> Tensor:
    return smooth_step((0.97 - batch.grid.norm(p=3, dim=-1)) / 0.15)[None]


def average(images: Tensor, mask: Tensor, weights: Tensor) -> Tensor:
    """Give local averages of the pixels under a mask."""
    total, area = (weights @ values @ weights.T for values in (images * mask, mask))
    return total / area.clamp(min=1e-6)


def cover(batch: Batch, mask: Tensor, images: Tensor) -> Edit:
    """Replace what is under a mask. Adding a difference would keep a large photo's detail."""
    batch.advance(1)
    return Edit(gain=-mask.expand_as(images), offset=mask * images)
