"""Protecting photo files: read, find the faces, edit them in batches, paste back, write."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from protection.alignment import Aligned, Edit, align_face, cut_crop, paste_edit
from protection.checking import crop_as_shared, match_faces
from protection.decoys import Decoys
from protection.detection import Face, find_faces, find_subject
from protection.device import choose_device, list_devices
from protection.engine import Batch
from protection.errors import PhotoError, UserError
from protection.files import hash_values
from protection.methods import Method
from protection.photos import Photo, read_photo, write_photo
from protection.progress import Advance
from protection.recognizers.card import Card
from protection.recognizers.runner import load_recognizer
from protection.workers import map_batches, take_turn

MAX_GPU_BATCH = 64
MAX_WAITING_PIXELS = 50_000_000  # for each worker


@dataclass
class Outcome:
    source: Path
    target: Path
    faces: int = 0
    problem: str = ""  # If there is one, nothing was written.
    matches: dict[str, int] = field(default_factory=dict)  # faces still matched, by recognizer


@dataclass(frozen=True)
class Waiting:
    outcome: Outcome
    photo: Photo
    faces: list[Face]
    originals: list[Tensor]  # each face's crop


@dataclass
class Protector:
    methods: Sequence[Method]  # Each works on the result of the one before.
    surrogates: Sequence[Card]
    decoys: Decoys
    seed: int = 0
    every_face: bool = True  # or only the person meant, as in a photo set
    checkers: Sequence[Card] = ()  # the recognizers that try to match each result

    @cached_property
    def batch_size(self) -> int:
        if choose_device().type != "cuda":
            return min(method.cpu_batch for method in self.methods)
        free = min(torch.cuda.mem_get_info(device)[0] for device in list_devices())
        need = max(method.megabytes for method in self.methods) * 2**20
        return max(1, min(MAX_GPU_BATCH, free // (2 * need)))

    def protect_files(
        self, files: Sequence[tuple[Path, Path]], advance: Advance = lambda photos: None
    ) -> Iterator[Outcome]:
        """Protect each source into its target. A bad photo does not stop the others."""
        return map_batches(self.protect_batch, files, self.batch_size, advance)

    def protect_batch(self, files: Sequence[tuple[Path, Path]], advance: Advance) -> list[Outcome]:
        outcomes = [Outcome(source, target) for source, target in files]
        queue: list[Waiting] = []
        for outcome in outcomes:
            try:
                queue.append(self.read_faces(outcome))
            except PhotoError as error:
                outcome.problem = str(error)
                advance(1)
            pixels = sum(w.photo.pixels.width * w.photo.pixels.height for w in queue)
            if pixels > MAX_WAITING_PIXELS or outcome is outcomes[-1]:
                for method in self.methods:
                    self.apply(method, queue, advance)
                self.save([waiting for waiting in queue if not waiting.outcome.problem])
                queue = []
        return outcomes

    def read_faces(self, outcome: Outcome) -> Waiting:
        photo = read_photo(outcome.source)
        # The search for a subject adds a coarser scan, and raises if that too finds nothing.
        faces = (self.every_face and find_faces(photo.pixels)) or [find_subject(photo.pixels)]
        return Waiting(outcome, photo, faces, [cut_crop(photo.pixels, f.landmarks) for f in faces])

    def apply(self, method: Method, queue: list[Waiting], advance: Advance) -> None:
        faces = [(waiting, face) for waiting in queue for face in waiting.faces]
        aligned = [align_face(waiting.photo.pixels, face.landmarks) for waiting, face in faces]
        share = len(queue) / len(self.methods) / max(1, len(faces))
        edits = self.edit_faces(method, aligned, lambda count: advance(count * share))
        for (waiting, face), edit in zip(faces, edits, strict=True):
            fields = [values for values in vars(edit).values() if values is not None]
            if not all(values.isfinite().all() for values in fields):
                waiting.outcome.problem = "the optimization diverged; lower the rate"
            elif not paste_edit(waiting.photo.pixels, face.landmarks, edit):
                waiting.outcome.problem = "the method left a face unchanged"

    def edit_faces(self, method: Method, faces: list[Aligned], advance: Advance) -> Iterator[Edit]:
        """A batch that runs out of memory is halved, and so are all later ones."""
        while faces:
            part = faces[: self.batch_size]
            try:
                with take_turn():
                    edits = method.edit(self.make_batch(part, advance)).split()
            except torch.OutOfMemoryError:
                if len(part) == 1:
                    problem = f"{choose_device()} has too little memory for one face."
                    raise UserError(f"{problem} Try FACESTUDY_DEVICE=cpu.") from None
                self.batch_size = min(self.batch_size, len(part) // 2)
            else:
                yield from edits
                faces = faces[len(part) :]

    def make_batch(self, faces: list[Aligned], advance: Advance) -> Batch:
        device = choose_device()
        seeds = [hash_values(self.seed, face.crop.numpy().tobytes())[:15] for face in faces]
        return Batch(
            crops=torch.stack([face.crop for face in faces]).to(device),
            inside=torch.stack([face.inside for face in faces]).to(device),
            landmarks=torch.stack([face.landmarks for face in faces]).to(device),
            generators=[torch.Generator().manual_seed(int(seed, 16)) for seed in seeds],
            surrogates=[load_recognizer(card) for card in self.surrogates],
            decoys=self.decoys,
            advance=lambda share: advance(share * len(faces)),
        )

    def save(self, queue: list[Waiting]) -> None:
        for waiting in queue:
            write_photo(waiting.photo, waiting.outcome.target)
            waiting.outcome.faces = len(waiting.faces)
        if queue and self.checkers:
            before = [crop for waiting in queue for crop in waiting.originals]
            after = [crop for w in queue for crop in crop_as_shared(w.photo.pixels, w.faces)]
            for card in self.checkers:
                matched = iter(match_faces(before, after, card))
                for waiting in queue:
                    waiting.outcome.matches[card.name] = sum(next(matched) for _ in waiting.faces)
