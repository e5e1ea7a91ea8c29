"""Protecting photo files: read, find the faces, edit them in batches, paste back, write."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from protection.alignment import Edit, cut_crop, mark_inside, paste_edit
from protection.decoys import Decoys
from protection.detection import Face, find_faces, find_subject
from protection.device import choose_device
from protection.engine import Batch
from protection.errors import PhotoError, UserError
from protection.files import hash_values
from protection.methods import Method
from protection.photos import Photo, read_photo, write_photo
from protection.progress import Advance
from protection.recognizers.card import Card
from protection.recognizers.runner import load_recognizer

GPU_BATCH = 32
MAX_WAITING_PIXELS = 200_000_000


@dataclass(frozen=True)
class Outcome:
    source: Path
    target: Path
    faces: int = 0
    problem: str = ""  # If there is one, nothing was written.


@dataclass(frozen=True)
class Waiting:
    source: Path
    target: Path
    photo: Photo
    faces: list[Face]


@dataclass(frozen=True)
class Protector:
    method: Method
    surrogates: Sequence[Card]
    decoys: Decoys
    seed: int = 0
    every_face: bool = True  # or only the person meant, as in a photo set

    @property
    def batch_size(self) -> int:
        return self.method.cpu_batch if choose_device().type == "cpu" else GPU_BATCH

    def protect_files(
        self, files: Sequence[tuple[Path, Path]], advance: Advance = lambda photos: None
    ) -> Iterator[Outcome]:
        """Protect each source into its target. A bad photo does not stop the others."""
        queue: list[Waiting] = []
        for source, target in files:
            try:
                photo = read_photo(source)
                queue.append(Waiting(source, target, photo, self.choose_faces(photo)))
            except PhotoError as error:
                advance(1)
                yield Outcome(source, target, problem=str(error))
            faces = sum(len(waiting.faces) for waiting in queue)
            pixels = sum(w.photo.pixels.width * w.photo.pixels.height for w in queue)
            if faces >= self.batch_size or pixels > MAX_WAITING_PIXELS:
                yield from self.protect_queue(queue, advance)
                queue = []
        yield from self.protect_queue(queue, advance)

    def choose_faces(self, photo: Photo) -> list[Face]:
        # The search for a subject adds a coarser scan, and raises if that too finds nothing.
        return (self.every_face and find_faces(photo.pixels)) or [find_subject(photo.pixels)]

    def protect_queue(self, queue: list[Waiting], advance: Advance) -> Iterator[Outcome]:
        faces = [(waiting, face) for waiting in queue for face in waiting.faces]
        edits = (
            edit
            for start in range(0, len(faces), self.batch_size)
            for edit in self.edit_faces(faces[start : start + self.batch_size], advance)
        )
        for waiting in queue:
            yield save_edits(waiting, [next(edits) for _ in waiting.faces])

    def edit_faces(self, faces: list[tuple[Waiting, Face]], advance: Advance) -> list[Edit]:
        device = choose_device()
        crops = [cut_crop(waiting.photo.pixels, face.landmarks) for waiting, face in faces]
        inside = [mark_inside(waiting.photo.pixels.size, face.landmarks) for waiting, face in faces]
        seeds = [int(hash_values(self.seed, crop.numpy().tobytes())[:15], 16) for crop in crops]
        photos = sum(1 / len(waiting.faces) for waiting, _ in faces)
        batch = Batch(
            crops=torch.stack(crops).to(device),
            inside=torch.stack(inside).to(device),
            generators=[torch.Generator().manual_seed(seed) for seed in seeds],
            surrogates=[load_recognizer(card) for card in self.surrogates],
            decoys=self.decoys,
            advance=lambda share: advance(share * photos),
        )
        try:
            edit = self.method.edit(batch)
        except torch.OutOfMemoryError:
            raise UserError(f"{device} ran out of memory. Try FACESTUDY_DEVICE=cpu.") from None
        return [edit.pick(index) for index in range(len(faces))]


def save_edits(waiting: Waiting, edits: list[Edit]) -> Outcome:
    outcome = Outcome(waiting.source, waiting.target)
    for face, edit in zip(waiting.faces, edits, strict=True):
        if not all(field.isfinite().all() for field in vars(edit).values() if field is not None):
            return replace(outcome, problem="the optimization diverged; lower the rate")
        if not paste_edit(waiting.photo.pixels, face.landmarks, edit):
            return replace(outcome, problem="the method left a face unchanged")
    write_photo(waiting.photo, waiting.target)
    return replace(outcome, faces=len(edits))
