"""Looking at saved photos as an attacker does: detect, align and embed each afresh."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import torch
from PIL import Image, ImageFilter

from evaluation.machines.photosets import Problems
from evaluation.machines.processing import Processing
from protection.alignment import cut_crop
from protection.detection import Face, find_again, find_subject
from protection.device import choose_device
from protection.errors import PhotoError
from protection.files import hash_file, hash_values, write_whole
from protection.photos import pass_through_jpeg, read_photo
from protection.progress import Advance, progress_bar
from protection.recognizers.card import Card
from protection.recognizers.runner import load_recognizer
from protection.workers import map_batches, take_turn

BATCH = 16
UNTOUCHED = Processing()


@dataclass
class Sighting:
    face: Face  # in the saved file's pixels
    size: tuple[int, int]  # the file's width and height
    detected: bool  # False where the original's alignment stands in
    vectors: dict[str, np.ndarray] = field(default_factory=dict)  # by recognizer

    def scale_to(self, size: tuple[int, int]) -> Face | None:
        """Place this face in a resized copy of its photo. Another shape means another framing."""
        x, y = size[0] / self.size[0], size[1] / self.size[1]
        return None if abs(x / y - 1) > 0.01 else self.face.resize(self.size, size)


def process(pixels: Image.Image, steps: Processing) -> Image.Image:
    if steps.scale:
        width, height = (max(1, round(side * steps.scale)) for side in pixels.size)
        pixels = pixels.resize((width, height), Image.Resampling.LANCZOS)
    if steps.blur:
        pixels = pixels.filter(ImageFilter.GaussianBlur(steps.blur))
    return pass_through_jpeg(pixels, steps.jpeg) if steps.jpeg else pixels


def sight_face(pixels: Image.Image, size: tuple[int, int], original: Sighting | None) -> Sighting:
    """Find the face in the processed pixels of a file of the given size."""

    def sight(face: Face) -> Sighting:
        return Sighting(face.resize(pixels.size, size), size, detected=True)

    expected = original.scale_to(size) if original else None
    if expected is None:
        return sight(find_subject(pixels))
    if found := find_again(pixels, expected.resize(size, pixels.size)):
        return sight(found)
    if original and original.size != size:  # The tool may have cut the face out.
        try:
            return sight(find_subject(pixels))
        except PhotoError:
            pass
    return Sighting(expected, size, detected=False)


@dataclass(frozen=True)
class Embedder:
    recognizers: Sequence[Card]
    problems: Problems
    cache: Path | None = None  # keeps each photo's result, by content

    def embed(
        self, photos: Mapping[Path, Sighting | None], label: str, steps: Processing = UNTOUCHED
    ) -> dict[Path, Sighting]:
        """Embed photos, each given with its original's sighting if it is a protected version."""
        keys = {card: card.fingerprint()[:32] for card in self.recognizers}

        def work(paths: Sequence[Path], advance: Advance) -> list[Sighting | PhotoError]:
            results = self.embed_batch({path: photos[path] for path in paths}, keys, steps)
            advance(len(paths))
            return results

        sightings = {}
        with progress_bar(label, len(photos)) as advance:
            results = map_batches(work, list(photos), BATCH, advance)
            for path, seen in zip(photos, results, strict=True):
                if isinstance(seen, PhotoError):
                    self.problems[path] = str(seen)
                else:
                    seen.vectors = {card.name: seen.vectors[key] for card, key in keys.items()}
                    sightings[path] = seen
        return sightings

    def embed_batch(
        self, photos: Mapping[Path, Sighting | None], keys: dict[Card, str], steps: Processing
    ) -> list[Sighting | PhotoError]:
        """Here and in the cache, vectors go by their recognizer's fingerprint, not its name."""
        results: list[Sighting | PhotoError] = []
        waiting: list[tuple[Sighting, torch.Tensor, Path | None]] = []
        for path, original in photos.items():
            stored = self.locate(path, original, steps)
            seen = load_sighting(stored) if stored else None
            try:
                if not seen or set(keys.values()) - set(seen.vectors):
                    saved = read_photo(path).pixels
                    pixels = process(saved, steps)
                    seen = seen or sight_face(pixels, saved.size, original)
                    crop = cut_crop(pixels, seen.face.resize(saved.size, pixels.size).landmarks)
                    waiting.append((seen, crop, stored))
                results.append(seen)
            except PhotoError as error:
                results.append(error)
        for card, key in keys.items():
            if new := [(seen, crop) for seen, crop, _ in waiting if key not in seen.vectors]:
                with take_turn():
                    crops = torch.stack([crop for _, crop in new]).to(choose_device())
                    vectors = load_recognizer(card).embed(crops).cpu().numpy()
                for (seen, _), vector in zip(new, vectors, strict=True):
                    seen.vectors[key] = vector
        for seen, _, stored in waiting:
            if stored:
                save_sighting(seen, stored)
        return results

    def locate(self, path: Path, original: Sighting | None, steps: Processing) -> Path | None:
        if self.cache is None:
            return None
        place = original.face.landmarks.round().tolist() if original else None
        return self.cache / f"{hash_values(hash_file(path), place, steps.describe())[:32]}.npz"


def save_sighting(seen: Sighting, stored: Path) -> None:
    arrays: dict = {"face": [*seen.face.landmarks.flat, seen.face.size, *seen.size, seen.detected]}
    arrays.update(seen.vectors)
    with write_whole(stored) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def load_sighting(stored: Path) -> Sighting | None:
    try:
        with np.load(stored) as arrays:
            vectors = dict(arrays)
    except (FileNotFoundError, EOFError, BadZipFile):  # A power cut can leave an empty file.
        return None
    *points, size, width, height, detected = vectors.pop("face")
    face = Face(np.reshape(points, (5, 2)), size)
    return Sighting(face, (int(width), int(height)), bool(detected), vectors)
