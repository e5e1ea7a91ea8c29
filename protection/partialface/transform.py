"""The paper's transform: enlarge a face 8 times, and take the DCT of each 8 x 8 block.

Both steps are linear and separable, so channel (u, v) of a plane X is A[u] @ X @ A[v].T. A block
lies between a pixel's two neighbors, so each row of A has three taps, and nothing is enlarged.
"""

import functools

import numpy as np
import torch
from scipy import fft
from torch import Tensor
from torch.nn import functional

SIDE = 112
BLOCK = 8
BOX = (..., slice(6, 6 + SIDE), slice(8, 8 + SIDE))  # the aligned face, within the face crop
MARGINS = (8, 8, 6, 10)
TO_YCBCR = np.array(  # as in JPEG
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]]
)
COSINES = fft.dct(np.eye(BLOCK), norm="ortho", axis=0)  # frequency x place


@functools.cache
def make_bands() -> np.ndarray:
    """Give A: 8 x 112 x 112."""
    places = np.linspace(0, SIDE - 1, SIDE * BLOCK)  # with the corners aligned
    enlarge = np.maximum(0, 1 - np.abs(places[:, None] - np.arange(SIDE)))
    return np.einsum("up,bpx->ubx", COSINES, enlarge.reshape(SIDE, BLOCK, SIDE))


@functools.cache
def make_taps(device: torch.device) -> Tensor:
    """8 x 2 x 112: each row of A, as weights of the steps to the pixel before and after.

    For all but the DC, a row sums to zero. Steps are exact in float32, where pixels would cancel.
    """
    bands = make_bands()
    before = np.pad(np.diagonal(bands, -1, 1, 2), ((0, 0), (1, 0)))
    after = np.pad(np.diagonal(bands, 1, 1, 2), ((0, 0), (0, 1)))
    return torch.tensor(np.stack([-before, after], axis=1), dtype=torch.float32, device=device)


@functools.cache
def make_colors(device: torch.device) -> tuple[Tensor, Tensor]:
    """Give the matrix from RGB to YCbCr, and what then is added."""
    matrix = torch.tensor(TO_YCBCR, dtype=torch.float32, device=device)
    return matrix, torch.tensor([-128.0, 0, 0], device=device).view(3, 1, 1)


def to_planes(faces: Tensor) -> Tensor:
    """From N x 3 x H x W, RGB from 0 to 255, to YCbCr less 128."""
    matrix, shift = make_colors(faces.device)
    return (matrix @ faces.flatten(2)).view(faces.shape) + shift


def to_faces(planes: Tensor) -> Tensor:
    matrix, shift = make_colors(planes.device)
    return (matrix.inverse() @ (planes - shift).flatten(2)).view(planes.shape).clamp(0, 255)


def take_steps(values: Tensor, dim: int) -> Tensor:
    """Give the 113 differences between neighbors along an axis, with zeros at both ends."""
    return functional.pad(values.diff(dim=dim), (0, 0, 1, 1) if dim == -2 else (1, 1))


def take_channels(faces: Tensor, ranks: Tensor) -> Tensor:
    """Give N x 3 x C x 112 x 112, from faces (RGB from 0 to 255) and their N x C channels."""
    with torch.autocast(faces.device.type, enabled=False):
        values = to_planes(faces.float().contiguous())[:, :, None]
        for dim, frequencies in (-1, ranks % BLOCK), (-2, ranks // BLOCK):
            taps = make_taps(faces.device)[frequencies][:, None].unsqueeze(-3 - dim)
            before, after = taps.unbind(dim=3)
            steps = take_steps(values, dim)
            level = (frequencies == 0)[:, None, :, None, None] * BLOCK**0.5
            values = values * level
            values.addcmul_(steps.narrow(dim, 0, SIDE), before)
            values.addcmul_(steps.narrow(dim, 1, SIDE), after)
        return values


def show_channels(channels: Tensor, ranks: Tensor) -> Tensor:
    """Invert the DCT with zeros for all other channels, and keep one pixel of each block.

    A block's mean would be zero. The pixel kept is where bilinear reduction would read.
    """
    places = torch.linspace(0, BLOCK - 1, SIDE)
    weights = (1 - (places[:, None] - torch.arange(BLOCK)).abs()).clamp(min=0)
    waves = (torch.tensor(COSINES, dtype=torch.float32) @ weights.T).to(channels.device)
    down, across = waves[ranks // BLOCK][..., None], waves[ranks % BLOCK][..., None, :]
    return (channels * (down * across)[:, None]).sum(dim=2)


def measure_energy(faces: Tensor) -> Tensor:
    """Give each of the 64 channels' mean amplitude, as the paper defines energy."""
    every = torch.arange(BLOCK**2, device=faces.device)[None]
    each = [take_channels(face[None], every).abs().mean(dim=(0, 1, 3, 4)) for face in faces]
    return torch.stack(each).mean(dim=0)


def to_crops(faces: Tensor) -> Tensor:
    """Put faces (RGB from 0 to 255) in the 128-pixel face crop, which is RGB in [0, 1]."""
    return functional.pad(faces / 255, MARGINS, mode="replicate")
