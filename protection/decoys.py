"""Faces of people outside the experiment, for methods to aim at."""

import threading
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from protection.alignment import Aligned, align_face
from protection.detection import find_subject
from protection.device import choose_device
from protection.errors import PhotoError, UserError
from protection.files import find_photos, fold_name, hash_file, hash_values
from protection.photos import read_photo, sketch_photo
from protection.progress import say
from protection.recognizers.card import Card
from protection.recognizers.runner import Recognizer
from protection.shipped import SHIPPED_PHOTOS

MAX_DECOYS = 1000
SAME_PHOTO = 2  # Two files of one photo have sketches within this many levels of each other.
READING = threading.RLock()  # Workers wait for the first of them to read the faces.


class Decoys:
    """One photo of each person in a folder, or of each shipped person. Read when first needed.

    `in_use` has the experiment's photos. Nobody in them is aimed at: a decoy is passed over who
    has the folder name of one of them, or a photo among them, even resized or saved again.
    """

    def __init__(
        self, folder: Path | None = None, in_use: Collection[Path] = (), most: int = MAX_DECOYS
    ) -> None:
        self.folder, self.in_use = folder or SHIPPED_PHOTOS, in_use
        self.people: dict[str, list[Path]] = {}
        for photo in find_photos(self.folder):
            self.people.setdefault(photo.parts[0], []).append(self.folder / photo)
        self.people = dict(list(self.people.items())[:most])
        self.embeddings: dict[Card, Tensor] = {}

    @cached_property
    def strangers(self) -> list[str]:
        names = {fold_name(Path(path.parent.name)) for path in self.in_use}
        used = [each for each in map(sketch_photo, self.in_use) if each is not None]
        sketches = np.array(used, dtype=np.int16)

        def is_used(photo: Path) -> bool:
            sketch = sketch_photo(photo) if used else None
            return sketch is not None and np.abs(sketches - sketch).mean(1).min() < SAME_PHOTO

        return [
            person
            for person, photos in self.people.items()
            if fold_name(Path(person)) not in names and not any(map(is_used, photos))
        ]

    @cached_property
    def fingerprint(self) -> str:
        return hash_values([hash_file(self.people[person][0]) for person in self.strangers])

    @cached_property
    def faces(self) -> list[Aligned]:
        faces = []
        for person in self.strangers:
            try:
                pixels = read_photo(self.people[person][0]).pixels
                faces.append(align_face(pixels, find_subject(pixels).landmarks))
            except PhotoError as error:
                say(f"The decoy {self.people[person][0]} is passed over: {error}")
        return faces

    def list_strangers(self) -> list[Aligned]:
        with READING:
            if not self.strangers:
                raise UserError(
                    "This method aims at a decoy, but every decoy is among your own photos. Give a"
                    " folder of other people: `--decoys DIR`, or `photos.decoys` in a study."
                )
            if not self.faces:
                raise UserError(f"No face was found among the decoys in {self.folder}.")
            return self.faces

    def embed_strangers(self, recognizer: Recognizer) -> Tensor:
        with READING:
            if recognizer.card not in self.embeddings:
                parts = torch.stack([face.crop for face in self.list_strangers()]).split(16)
                values = [recognizer.embed(part.to(choose_device())) for part in parts]
                self.embeddings[recognizer.card] = torch.cat(values)
            return self.embeddings[recognizer.card].to(choose_device())


SHIPPED = Decoys()
