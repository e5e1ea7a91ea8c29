"""Between a photo and its aligned face crop: cutting it out, and carrying an edit back."""

from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

CROP = 128
ARCFACE_TEMPLATE = np.array(
    [
        (38.2946, 51.6963),
        (73.5318, 51.5014),
        (56.0252, 71.7366),
        (41.5493, 92.3655),
        (70.7299, 92.2041),
    ]
)
TEMPLATE = ARCFACE_TEMPLATE + np.array([8, 6])
STRIP_ROWS = 256


@dataclass(frozen=True)
class Edit:
    """A change to N faces, as fields over the crop: warp(photo, flow) * gain + offset.

    Fields are enlarged to the photo, so its own detail moves with a warp and leaves no ghost.
    Each is N x C x 128 x 128, or None for no change.
    """

    flow: Tensor | None = None  # x and y, in half-widths of the crop
    gain: Tensor | None = None  # RGB or one channel for all, less one
    offset: Tensor | None = None  # RGB, where white is 1

    def split(self) -> list["Edit"]:
        """Give each face's edit, on the CPU."""
        fields = {name: f.detach().cpu() for name, f in vars(self).items() if f is not None}
        faces = zip(*(values.split(1) for values in fields.values()), strict=True)
        return [Edit(**dict(zip(fields, face, strict=True))) for face in faces]


@dataclass(frozen=True)
class Aligned:
    crop: Tensor  # 3 x 128 x 128, RGB in [0, 1]
    inside: Tensor  # 1 x 128 x 128, one where the crop lies on the photo
    landmarks: Tensor  # 5 x 2, in pixels of the crop


def align_face(pixels: Image.Image, landmarks: np.ndarray) -> Aligned:
    matrix = fit_alignment(landmarks)
    points = move_points(list_points((0, 0, CROP, CROP)), matrix)
    inside = ((points >= 0) & (points < torch.tensor(pixels.size))).all(dim=-1).float()
    moved = move_points(torch.tensor(landmarks + 0.5).float(), np.linalg.inv(matrix)) - 0.5
    return Aligned(cut_crop(pixels, landmarks), inside, moved)


def fit_alignment(landmarks: np.ndarray) -> np.ndarray:
    """Fit the 3 x 3 similarity from crop to photo. Pixel (0, 0) covers the unit square."""
    photo, crop = ((points + 0.5) @ np.array([1, 1j]) for points in (landmarks, TEMPLATE))
    centered = photo - photo.mean()
    turn = np.vdot(centered, centered) / np.vdot(centered, crop - crop.mean())
    shift = photo.mean() - turn * crop.mean()
    return np.array(
        [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]]
    )


def bound_crop(matrix: np.ndarray, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """Give the photo's box that holds the crop."""
    corners = (matrix @ np.array([[0, CROP, 0, CROP], [0, 0, CROP, CROP], [1, 1, 1, 1]]))[:2]
    left, top = np.clip(np.floor(corners.min(axis=1)) - 2, 0, np.array(size) - 1).astype(int)
    right, bottom = np.clip(np.ceil(corners.max(axis=1)) + 2, 1, size).astype(int)
    return int(left), int(top), int(right), int(bottom)


def cut_crop(pixels: Image.Image, landmarks: np.ndarray) -> Tensor:
    """Cut the aligned face: 3 x 128 x 128 RGB in [0, 1], black beyond the photo's edge."""
    matrix = fit_alignment(landmarks)
    scale = np.hypot(*matrix[0, :2])
    if scale > 1.5:  # Sampling a large face directly would alias.
        left, top, right, bottom = box = bound_crop(matrix, pixels.size)
        width, height = max(1, round((right - left) / scale)), max(1, round((bottom - top) / scale))
        pixels = pixels.resize((width, height), Image.Resampling.LANCZOS, box, reducing_gap=3)
        x, y = width / (right - left), height / (bottom - top)
        matrix = np.array([[x, 0, -x * left], [0, y, -y * top], [0, 0, 1]]) @ matrix
    crop = pixels.transform(
        (CROP, CROP), Image.Transform.AFFINE, matrix[:2].ravel().tolist(), Image.Resampling.BICUBIC
    )
    return to_tensor(crop.convert("RGB"))


def paste_edit(pixels: Image.Image, landmarks: np.ndarray, edit: Edit) -> bool:
    """Apply one face's edit in place, at the photo's resolution. Say if any pixel changed."""
    matrix = fit_alignment(landmarks)
    left, top, right, bottom = box = bound_crop(matrix, pixels.size)
    before = pixels.crop(box)
    source = to_tensor(before)[None]
    origin, size = torch.tensor([left, top]), torch.tensor([right - left, bottom - top])
    for row in range(top, bottom, STRIP_ROWS):
        end = min(row + STRIP_ROWS, bottom)
        points = list_points((left, row, right, end))
        grid = move_points(points, np.linalg.inv(matrix)) / (CROP / 2) - 1
        strip = source[:, :, row - top : end - top]
        channels = slice(len(source[0]))  # The fields of a gray photo have equal channels.
        if edit.flow is not None:
            turn = torch.from_numpy(matrix[:2, :2].T * CROP / 2).float()
            points = points + enlarge(edit.flow, grid).permute(0, 2, 3, 1) @ turn
            strip = sample(source, (points - origin) / size * 2 - 1, "border")
        if edit.gain is not None:
            strip = strip * (1 + enlarge(edit.gain[:, channels], grid))
        if edit.offset is not None:
            strip = strip + enlarge(edit.offset[:, channels], grid)
        pixels.paste(to_image(strip[0]), (left, row))
    return pixels.crop(box).tobytes() != before.tobytes()


def list_points(box: tuple[int, int, int, int]) -> Tensor:
    """Give the centers of a box's pixels, 1 x H x W x 2."""
    x, y = torch.arange(box[0], box[2]), torch.arange(box[1], box[3])
    return torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=-1)[None] + 0.5


def move_points(points: Tensor, matrix: np.ndarray) -> Tensor:
    affine = torch.from_numpy(matrix).float()
    return points @ affine[:2, :2].T + affine[:2, 2]


def sample(images: Tensor, grid: Tensor, padding: str) -> Tensor:
    return functional.grid_sample(images, grid, "bicubic", padding, align_corners=False)


def enlarge(field: Tensor, grid: Tensor) -> Tensor:
    # Bicubic weights overshoot, which would break a method's limit on the change.
    return sample(field, grid, "zeros").clamp(
        min(0, field.min().item()), max(0, field.max().item())
    )


def to_tensor(image: Image.Image) -> Tensor:
    return torch.from_numpy(np.atleast_3d(np.array(image))).permute(2, 0, 1) / 255


def to_image(image: Tensor) -> Image.Image:
    values = (image * 255).round().clamp(0, 255).byte().permute(1, 2, 0)
    return Image.fromarray(values.squeeze(2).numpy())
