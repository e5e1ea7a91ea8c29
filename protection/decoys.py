"""Faces of people outside the experiment, for methods to aim at."""

from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from protection.alignment import cut_crop
from protection.detection import find_subject
from protection.device import choose_device
from protection.errors import PhotoError, UserError
from protection.files import find_photos, hash_file, hash_values
from protection.photos import read_photo
from protection.progress import say
from protection.recognizers.runner import Recognizer
from protection.shipped import SHIPPED_PHOTOS

MAX_DECOYS = 1000


class Decoys:
    """One photo of each person in a folder, or of each shipped person. Read when first needed.

    `in_use` gives the SHA-256 of the experiment's photos. Their people are never aimed at.
    """

    def __init__(self, folder: Path | None, in_use: Callable[[], Collection[str]]) -> None:
        self.folder = folder or SHIPPED_PHOTOS
        self.in_use = in_use
        self.people: dict[str, list[Path]] = {}
        for photo in find_photos(self.folder):
            self.people.setdefault(photo.parts[0], []).append(self.folder / photo)
        self.people = dict(list(self.people.items())[:MAX_DECOYS])
        self.embeddings: dict[str, Tensor] = {}

    @cached_property
    def strangers(self) -> set[str]:
        used = self.in_use()
        return {
            person
            for person, photos in self.people.items()
            if not any(hash_file(photo) in used for photo in photos)
        }

    @cached_property
    def fingerprint(self) -> str:
        return hash_values(
            [(hash_file(photos[0]), name in self.strangers) for name, photos in self.people.items()]
        )

    @cached_property
    def crops(self) -> dict[str, Tensor]:
        crops = {}
        for person, (path, *_) in self.people.items():
            try:
                pixels = read_photo(path).pixels
                crops[person] = cut_crop(pixels, find_subject(pixels).landmarks)
            except PhotoError as error:
                say(f"The decoy {path} is passed over: {error}")
        if not crops:
            raise UserError(f"No face was found among the decoys in {self.folder}.")
        return crops

    def embed(self, recognizer: Recognizer) -> Tensor:
        if recognizer.card.name not in self.embeddings:
            parts = torch.stack(list(self.crops.values())).split(16)
            values = [recognizer.embed(part.to(choose_device())) for part in parts]
            self.embeddings[recognizer.card.name] = torch.cat(values)
        return self.embeddings[recognizer.card.name]

    def embed_average(self, recognizer: Recognizer) -> Tensor:
        return self.embed(recognizer).mean(dim=0)

    def embed_strangers(self, recognizer: Recognizer) -> Tensor:
        rows = [row for row, person in enumerate(self.crops) if person in self.strangers]
        if not rows:
            raise UserError(
                "This method aims at a decoy, but every decoy is among your own photos. Give a"
                " folder of other people: `--decoys DIR`, or `decoys` under [photos] in a study."
            )
        return self.embed(recognizer)[rows]
