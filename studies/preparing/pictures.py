"""The files that raters see: one size, one format, and no metadata."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from PIL import Image, ImageCms

from evaluation import ORIGINAL
from evaluation.machines.photosets import Entry
from protection.files import hash_values, write_whole
from protection.photos import Photo, read_photo
from protection.progress import progress_bar
from studies.models import Picture
from studies.preparing.design import Design, name_photo
from studies.spec.study import DAMAGED

if TYPE_CHECKING:  # They import torch, and the gallery runs in the web process.
    from evaluation.machines.attack import Sightings
    from protection.detection import Face

MAX_UNTOUCHED = 1024
FRAME = 512
FACES_ACROSS = 2
SURROUND = (128, 128, 128)


def list_shown(design: Design, gold: bool) -> Iterator[tuple[str, str]]:
    """Give each photo and condition that a trial can show."""
    if task := design.get("identification"):
        for item in task["items"]:
            yield from ((item["probe"], condition) for condition in task["conditions"])
            yield from ((item[role], ORIGINAL) for role in ("same", "spare"))
    if task := design.get("preference"):
        conditions = {ORIGINAL, *(name for pair in task["pairs"] for name in pair)}
        for photo in task["photos"]:
            yield from ((photo, name) for name in [*conditions, *[DAMAGED] * gold])


def write_pictures(
    shown: set[tuple[str, str]],
    files: Mapping[str, Mapping[Entry, Path]],
    sightings: Mapping[str, Sightings],
    folder: Path,
) -> list[Picture]:
    """Photos of one modest size keep their pixels. Others are cut square around the face."""
    entries = {name_photo(entry): entry for entry in files[ORIGINAL]}
    sources = {pair: ORIGINAL if pair[1] == DAMAGED else pair[1] for pair in sorted(shown)}
    sizes = {sightings[source][entries[photo]].size for (photo, _), source in sources.items()}
    untouched = len(sizes) == 1 and max(map(max, sizes)) <= MAX_UNTOUCHED
    pictures = []
    with progress_bar("Preparing trials", len(shown)) as advance:
        for (photo, condition), source in sources.items():
            entry = entries[photo]
            image = flatten(read_photo(files[source][entry]))
            if not untouched:  # All versions of a photo get the original's frame where it fits.
                face = sightings[ORIGINAL][entry].scale_to(image.size)
                image = frame_face(image, face or sightings[source][entry].face)
            if condition == DAMAGED:
                image = image.resize((8, 8)).resize(image.size, Image.Resampling.NEAREST)
            path = folder / f"{hash_values(image.size, image.tobytes())[:32]}.png"
            if not path.exists():
                with write_whole(path) as scratch:
                    image.save(scratch, "PNG")
            name = path.relative_to(settings.MEDIA_ROOT).as_posix()
            pictures.append(
                Picture(person=entry.person, photo=photo, condition=condition, file=name)
            )
            advance(1)
    return pictures


def flatten(photo: Photo) -> Image.Image:
    """Give plain sRGB, with the page's gray behind any transparency."""
    image = photo.pixels
    if photo.profile:
        try:
            profiles = io.BytesIO(photo.profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, *profiles, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # Browsers too ignore a broken profile.
    flat = Image.new("RGB", image.size, SURROUND)
    flat.paste(image.convert("RGB"), mask=photo.alpha)
    return flat


def frame_face(image: Image.Image, face: Face) -> Image.Image:
    side = min(round(face.size * FACES_ACROSS), *image.size)
    left, top = (
        min(max(0, round(middle - side / 2)), limit - side)
        for middle, limit in zip(face.center, image.size, strict=True)
    )
    box = left, top, left + side, top + side
    return image.resize((FRAME, FRAME), Image.Resampling.LANCZOS, box)
