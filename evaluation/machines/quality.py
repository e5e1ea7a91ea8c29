"""How much a face changed: LPIPS, SSIM and PSNR on the crop that the original's landmarks give."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from evaluation import Row
from evaluation.machines.embedding import Sighting
from evaluation.machines.intervals import estimate_over_people
from evaluation.machines.photosets import Entry
from protection.alignment import cut_crop
from protection.device import choose_device
from protection.engine.costs import Ssim
from protection.engine.perceptual import Lpips
from protection.files import hash_file, hash_values, write_whole
from protection.photos import read_photo
from protection.progress import Advance, progress_bar
from protection.workers import map_batches, take_turn

MEASURES = ("lpips", "ssim", "psnr")
MAX_PSNR = 100  # stands for infinity, where a crop is unchanged
BATCH = 4

Scores = dict[str, dict[Entry, dict[str, float]]]  # by condition, photo and measure


def measure_psnr(errors: torch.Tensor) -> torch.Tensor:
    """One value for each of N images' differences, where white is 1."""
    return (-10 * errors.square().mean(dim=(1, 2, 3)).log10()).clamp(max=MAX_PSNR)


def compare_crops(original: torch.Tensor, versions: torch.Tensor) -> list[dict[str, float]]:
    """Score N versions of one crop."""
    with take_turn():
        original, versions = original[None].to(choose_device()), versions.to(choose_device())
        psnr = measure_psnr(versions - original)
        values = torch.stack([Lpips(original)(versions), Ssim(original)(versions), psnr], 1)
        return [dict(zip(MEASURES, row, strict=True)) for row in values.tolist()]


def score_photos(
    originals: Mapping[Entry, Sighting],
    conditions: Mapping[str, Mapping[Entry, Path]],
    cache: Path | None = None,
) -> Scores:
    """A version of another size than its original is left out, and so is the original itself."""

    def score(entry: Entry) -> dict[str, dict[str, float]]:
        seen, crops, scores, stored = originals[entry], {}, {}, {}
        for name, versions in conditions.items():
            if (path := versions.get(entry, entry.path)) == entry.path:
                continue
            if cache:
                key = hash_values(entry.sha256, hash_file(path), seen.face.landmarks.tolist())
                stored[name] = cache / f"{key[:32]}.json"
                with suppress(FileNotFoundError, ValueError):  # A power cut can leave it empty.
                    scores[name] = json.loads(stored[name].read_bytes())
                    continue
            if (pixels := read_photo(path).pixels).size == seen.size:
                crops[name] = cut_crop(pixels, seen.face.landmarks)
        if crops:
            original = cut_crop(read_photo(entry.path).pixels, seen.face.landmarks)
            scores |= zip(
                crops, compare_crops(original, torch.stack([*crops.values()])), strict=True
            )
        for name in crops.keys() & stored.keys():
            with write_whole(stored[name]) as scratch:
                scratch.write_text(json.dumps(scores[name]))
        return scores

    def work(batch: Sequence[Entry], advance: Advance) -> list[dict[str, dict[str, float]]]:
        results = [score(entry) for entry in batch]
        advance(len(batch))
        return results

    scores: Scores = {name: {} for name in conditions}
    entries = [entry for entry in originals if any(entry in each for each in conditions.values())]
    with progress_bar("Measuring quality", len(entries)) as advance:
        for entry, scored in zip(entries, map_batches(work, entries, BATCH, advance), strict=True):
            for name, values in scored.items():
                scores[name][entry] = values
    return scores


def tabulate_quality(scores: Scores, level: float = 0.95) -> list[Row]:
    rows = []
    for name, scored in scores.items():
        people = np.array([entry.person for entry in scored])
        for measure in MEASURES:
            values = np.array([each[measure] for each in scored.values()], dtype=float)
            cell = estimate_over_people(values, people, level, share=False)
            if not scored:
                cell["note"] = "Quality needs files of the same size as their originals."
            rows.append({"condition": name, "measure": measure, **cell})
    return rows
