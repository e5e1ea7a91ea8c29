"""Looking at saved photos as an attacker does: detect, align and embed each afresh."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from evaluation.machines.photosets import Problems
from protection.alignment import cut_crop
from protection.detection import Face, find_again, find_subject
from protection.device import choose_device
from protection.errors import PhotoError
from protection.files import hash_file, hash_values, write_whole
from protection.photos import read_photo
from protection.progress import progress_bar
from protection.recognizers.card import Card
from protection.recognizers.runner import load_recognizer

BATCH = 16


@dataclass
class Sighting:
    face: Face
    size: tuple[int, int]  # the photo's width and height
    detected: bool  # False where the original's alignment stands in
    vectors: dict[str, np.ndarray] = field(default_factory=dict)  # by recognizer

    def scale_to(self, size: tuple[int, int]) -> Face | None:
        """Place this face in a resized copy of its photo. Another shape means another framing."""
        x, y = size[0] / self.size[0], size[1] / self.size[1]
        if abs(x / y - 1) > 0.01:
            return None
        return Face((self.face.landmarks + 0.5) * (x, y) - 0.5, self.face.size * y)


def sight_face(pixels: Image.Image, original: Sighting | None) -> Sighting:
    expected = original.scale_to(pixels.size) if original else None
    if expected is None:
        return Sighting(find_subject(pixels), pixels.size, detected=True)
    if found := find_again(pixels, expected):
        return Sighting(found, pixels.size, detected=True)
    if original and original.size != pixels.size:  # The tool may have cut the face out.
        try:
            return Sighting(find_subject(pixels), pixels.size, detected=True)
        except PhotoError:
            pass
    return Sighting(expected, pixels.size, detected=False)


@dataclass(frozen=True)
class Embedder:
    recognizers: Sequence[Card]
    problems: Problems
    cache: Path | None = None  # keeps each photo's result, by content

    def embed(self, photos: Mapping[Path, Sighting | None], label: str) -> dict[Path, Sighting]:
        """Embed photos, each given with its original's sighting if it is a protected version."""
        sightings: dict[Path, Sighting] = {}
        waiting: list[tuple[Sighting, torch.Tensor, Path | None]] = []
        with progress_bar(label, len(photos)) as advance:
            for path, original in photos.items():
                stored = self.locate(path, original)
                try:
                    if stored and stored.exists():
                        sightings[path] = self.load(stored)
                    else:
                        pixels = read_photo(path).pixels
                        seen = sightings[path] = sight_face(pixels, original)
                        waiting.append((seen, cut_crop(pixels, seen.face.landmarks), stored))
                except PhotoError as error:
                    self.problems[path] = str(error)
                if len(waiting) == BATCH:
                    self.finish(waiting)
                    waiting = []
                advance(1)
            if waiting:
                self.finish(waiting)
        return sightings

    def finish(self, waiting: list[tuple[Sighting, torch.Tensor, Path | None]]) -> None:
        crops = torch.stack([crop for _, crop, _ in waiting]).to(choose_device())
        for card in self.recognizers:
            vectors = load_recognizer(card).embed(crops).cpu().numpy()
            for (seen, *_), vector in zip(waiting, vectors, strict=True):
                seen.vectors[card.name] = vector
        for seen, _, stored in waiting:
            if stored:
                facts = [seen.face.size, *seen.size, seen.detected]
                with write_whole(stored) as scratch, scratch.open("wb") as file:
                    np.savez(file, seen.face.landmarks, facts, *seen.vectors.values())

    def locate(self, path: Path, original: Sighting | None) -> Path | None:
        if self.cache is None:
            return None
        models = [card.fingerprint() for card in self.recognizers]
        place = original.face.landmarks.round().tolist() if original else None
        return self.cache / f"{hash_values(hash_file(path), models, place)[:32]}.npz"

    def load(self, stored: Path) -> Sighting:
        with np.load(stored) as arrays:
            landmarks, (size, width, height, detected), *vectors = arrays.values()
        named = {card.name: vector for card, vector in zip(self.recognizers, vectors, strict=True)}
        return Sighting(Face(landmarks, size), (int(width), int(height)), bool(detected), named)
