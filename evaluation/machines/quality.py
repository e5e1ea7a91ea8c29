"""How much a face changed: LPIPS, SSIM and PSNR on the crop that the original's landmarks give."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

from evaluation import Row
from evaluation.machines.embedding import Sighting
from evaluation.machines.intervals import estimate_over_people
from evaluation.machines.photosets import Entry
from protection.alignment import cut_crop
from protection.device import choose_device
from protection.engine.costs import Lpips, Ssim
from protection.photos import read_photo
from protection.progress import progress_bar

MEASURES = ("lpips", "ssim", "psnr")
MAX_PSNR = 100  # stands for infinity, where a crop is unchanged


def compare_crops(original: torch.Tensor, versions: torch.Tensor) -> np.ndarray:
    """Give N x 3, in the order of MEASURES, for N versions of one crop."""
    original, versions = original[None].to(choose_device()), versions.to(choose_device())
    error = (versions - original).square().mean(dim=(1, 2, 3))
    psnr = (-10 * error.log10()).clamp(max=MAX_PSNR)
    return torch.stack([Lpips(original)(versions), Ssim(original)(versions), psnr], 1).cpu().numpy()


def measure_quality(
    originals: Mapping[Entry, Sighting],
    conditions: Mapping[str, Mapping[Entry, Path]],
    level: float = 0.95,
) -> list[Row]:
    """Average over photos. A version of another size than its original is left out."""
    scores: dict[str, dict[Entry, np.ndarray]] = {name: {} for name in conditions}
    entries = [entry for entry in originals if any(entry in each for each in conditions.values())]
    with progress_bar("Measuring quality", len(entries)) as advance:
        for entry in entries:
            seen = originals[entry]
            crops = {}
            for name, versions in conditions.items():
                pixels = read_photo(versions[entry]).pixels if entry in versions else None
                if pixels and pixels.size == seen.size:
                    crops[name] = cut_crop(pixels, seen.face.landmarks)
            if crops:
                original = cut_crop(read_photo(entry.path).pixels, seen.face.landmarks)
                compared = compare_crops(original, torch.stack(list(crops.values())))
                for name, values in zip(crops, compared, strict=True):
                    scores[name][entry] = values
            advance(1)
    rows = []
    for name, scored in scores.items():
        people = np.array([entry.person for entry in scored])
        for column, measure in enumerate(MEASURES):
            values = np.array([each[column] for each in scored.values()], dtype=float)
            cell = estimate_over_people(values, people, level, share=False)
            rows.append({"condition": name, "measure": measure, **cell})
    return rows
