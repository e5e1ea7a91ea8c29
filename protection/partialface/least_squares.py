"""Our attack, for someone who knows the key but not the draw. It needs no training.

A sample has 9 equations for each pixel. Only the right candidate makes them agree, which a small
patch shows. They are then solved exactly, since their normal matrix is banded.
"""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from scipy import linalg, sparse
from torch import Tensor

from protection.partialface.keys import Key, Rank
from protection.partialface.transform import BLOCK, SIDE, make_bands, to_faces

PATCH = slice(46, 62)  # around an eye's corner and the nose, where no face is flat
REACH = 2 * SIDE + 2  # how far apart, in the flat plane, two pixels of one equation can be
ROUNDING = 1e-9  # stands for the variance of float32's error
STEP_VARIANCE = 100  # between neighboring pixels of a face
# Only the DC holds a plane's mean. Without it, take a usual face's color and darkest hundredth.
USUAL_COLOR, USUAL_DARK = (0, -14, 16), -116


@functools.lru_cache(64)
def span_patch(subset: Rank) -> np.ndarray:
    """Give an orthonormal basis of all that a subset's channels can be on the patch."""
    bands = make_bands()[:, PATCH, PATCH.start - 1 : PATCH.stop + 1]
    return linalg.orth(np.vstack([np.kron(bands[c // BLOCK], bands[c % BLOCK]) for c in subset]))


def guess_ranks(channels: Tensor, key: Key) -> list[Rank]:
    """Try every candidate on each sample, and give the one with the smallest residual."""
    ranks = key.list_ranks()
    if len(ranks) == 1:
        return ranks * len(channels)
    patches = channels[:, 0, :, PATCH, PATCH].cpu().double().numpy()
    residuals = []
    for rank in ranks:
        values = patches[:, np.argsort(rank)].reshape(len(patches), -1)
        basis = span_patch(tuple(sorted(rank)))
        residuals.append(np.linalg.norm(values - values @ basis @ basis.T, axis=1))
    return [ranks[best] for best in np.argmin(residuals, axis=0)]


def sort_channels(channels: Tensor, ranks: Sequence[Rank]) -> Tensor:
    """Undo each sample's permutation."""
    orders = torch.tensor(ranks).argsort(dim=1)
    return torch.stack([each[:, order] for each, order in zip(channels, orders, strict=True)])


@functools.lru_cache(8)  # 23 MB each
def factor_normal(subset: Rank, noise: float) -> np.ndarray:
    """What the channels leave open is settled by a smooth face of zero mean."""
    grams = [sparse.csr_array(band.T @ band) for band in make_bands()]
    steps = sparse.csr_array(np.diff(np.eye(SIDE), axis=0))
    rough = sparse.kronsum(steps.T @ steps, steps.T @ steps) + 1e-3 * sparse.eye_array(SIDE**2)
    normal = rough * noise / STEP_VARIANCE
    normal = sum((sparse.kron(grams[c // BLOCK], grams[c % BLOCK]) for c in subset), normal).todia()
    lower = np.zeros((REACH + 1, SIDE**2), order="F")
    for offset in normal.offsets[(normal.offsets <= 0) & (normal.offsets >= -REACH)]:
        lower[-offset, : SIDE**2 + offset] = normal.diagonal(offset)
    return linalg.cholesky_banded(lower, overwrite_ab=True, lower=True)


def solve_planes(channels: np.ndarray, subset: Rank, noise: float) -> np.ndarray:
    """Give 3 x 112 x 112 from one sample's channels, in the subset's order."""
    down, across = (make_bands()[part] for part in np.divmod(subset, BLOCK))
    sums = (down.transpose(0, 2, 1) @ channels @ across).sum(axis=1).reshape(3, -1)
    factor = factor_normal(subset, noise), True
    return linalg.cho_solve_banded(factor, sums.T, check_finite=False).T.reshape(3, SIDE, SIDE)


def recover_faces(channels: Tensor, key: Key) -> Tensor:
    """Give N x 3 x 112 x 112, RGB from 0 to 255."""
    ranks = guess_ranks(channels, key)
    noise = 2 / key.epsilon**2 if key.scheme == "dctdp" else ROUNDING
    samples = sort_channels(channels, ranks).cpu().double().numpy()
    planes = np.empty((len(samples), 3, SIDE, SIDE))
    subsets = [tuple(sorted(rank)) for rank in ranks]
    for n in sorted(range(len(samples)), key=subsets.__getitem__):  # to reuse each factor
        planes[n] = solve_planes(samples[n], subsets[n], noise)
        if 0 not in subsets[n]:
            planes[n, 0] += USUAL_DARK - np.quantile(planes[n, 0], 0.01)
            planes[n] += np.reshape(USUAL_COLOR, (3, 1, 1)) * (np.ptp(planes[n, 1:]) > 2)  # or gray
    return to_faces(torch.from_numpy(planes).float()).to(channels.device)
