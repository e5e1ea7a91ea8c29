"""Each photo beside its protected versions, with the figures that were measured on them."""

import io
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse

from evaluation import ORIGINAL, Row
from protection.errors import PhotoError
from protection.photos import read_photo
from studies import storage
from studies.models import Study
from studies.preparing.pictures import flatten
from studies.spec.study import DAMAGED

FIGURES = ("lpips", "ssim", "psnr", "ranks")
MAX_SIDE = 1024


@dataclass(frozen=True)
class Album:
    photo: str
    person: str
    versions: list[Row]  # each with its `condition` and FIGURES


def choose_rows(study: Study) -> QuerySet[Any]:
    """A study that has no figures for each photo shows the photos that its raters see."""
    shown = study.pictures.exclude(file="").exclude(condition__in=[ORIGINAL, DAMAGED])
    return study.versions.all() if study.versions.exists() else shown


def list_photos(study: Study) -> QuerySet[Any, str]:
    return choose_rows(study).values_list("photo", flat=True).distinct().order_by("photo")


def list_albums(study: Study, photos: Iterable[str]) -> list[Album]:
    albums: dict[str, Album] = {}
    for row in choose_rows(study).filter(photo__in=list(photos)).order_by("photo", "pk"):
        figures = getattr(row, "figures", dict.fromkeys(FIGURES))
        album = albums.setdefault(row.photo, Album(row.photo, row.person, []))
        album.versions.append({"condition": row.condition, **figures})
    return list(albums.values())


def read_version(study: Study, photo: str, condition: str) -> bytes:
    """Only a photo that the study has recorded is found, whatever the request names."""
    files = {v.condition: storage.find_file(v.file) for v in study.versions.filter(photo=photo)}
    photo_set = study.photo_sets.filter(slug=study.spec.photos.folder).only("slug").first()
    folder = photo_set.folder if photo_set else study.originals
    if files and folder:
        files[ORIGINAL] = Path(folder, photo)
    with suppress(KeyError, FileNotFoundError):  # A user's own folder may be on another machine.
        return storage.read_file(files[condition])
    picture = study.pictures.exclude(file="").filter(photo=photo, condition=condition).first()
    if picture is None:
        raise Http404
    return storage.read_file(picture.path)


def show_photo(study: Study, photo: str, condition: str) -> HttpResponse:
    """Send pixels without loss or metadata, and reduce only a large photo."""
    try:
        image = flatten(read_photo(io.BytesIO(read_version(study, photo, condition))))
    except PhotoError:
        raise Http404 from None
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return HttpResponse(file.getvalue(), content_type="image/png")
