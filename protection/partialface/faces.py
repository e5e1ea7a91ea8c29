"""Many face crops at once, kept in a scratch file so that their number is not bound by memory."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from protection.alignment import CROP, cut_crop, to_tensor
from protection.detection import find_subject
from protection.device import choose_device
from protection.errors import PhotoError, UserError
from protection.partialface.transform import BOX, SIDE, to_crops
from protection.photos import read_photo
from protection.progress import Advance, progress_bar
from protection.workers import map_batches

BATCH = 32


@dataclass(frozen=True)
class Faces:
    crops: np.ndarray  # N x 3 x 128 x 128 bytes
    people: np.ndarray  # N numbers from zero

    def __len__(self) -> int:
        return len(self.people)

    def take_crops(self, rows: Any) -> Tensor:
        return torch.from_numpy(np.array(self.crops[rows])).to(choose_device()) / 255

    def take(self, rows: Any) -> Tensor:
        """Give N x 3 x 112 x 112, RGB from 0 to 255."""
        return torch.from_numpy(np.array(self.crops[rows][BOX])).to(choose_device()).float()


def read_crop(path: Path) -> np.ndarray | PhotoError:
    """A photo of 112 x 112 is taken as aligned already, as training sets come."""
    try:
        pixels = read_photo(path).pixels.convert("RGB")
        if pixels.size == (SIDE, SIDE):
            crop = to_crops(to_tensor(pixels)[None] * 255)[0]
        else:
            crop = cut_crop(pixels, find_subject(pixels).landmarks)
    except PhotoError as error:
        return error
    return (crop * 255).round().byte().numpy()


def read_faces(photos: Sequence[tuple[Path, str]], problems: dict[Path, str]) -> Faces:
    """Read photos, each given with its person."""

    def work(paths: Sequence[Path], advance: Advance) -> list[np.ndarray | PhotoError]:
        crops = [read_crop(path) for path in paths]
        advance(len(paths))
        return crops

    people = []
    with tempfile.TemporaryFile() as file, progress_bar("Reading faces", len(photos)) as advance:
        crops = map_batches(work, [path for path, _ in photos], BATCH, advance)
        for (path, person), crop in zip(photos, crops, strict=True):
            if isinstance(crop, PhotoError):
                problems[path] = str(crop)
            else:
                file.write(crop.tobytes())
                people.append(person)
        if len(people) < 2:
            raise UserError("Fewer than two of the photos could be read and show a face.")
        file.flush()
        stored = np.memmap(file, np.uint8, "r", shape=(len(people), 3, CROP, CROP))
    return Faces(stored, np.unique(people, return_inverse=True)[1])
