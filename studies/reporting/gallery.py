"""Each photo beside its protected versions, with the figures that were measured on them."""

import io
from dataclasses import dataclass
from pathlib import Path

from django.http import Http404, HttpResponse

from evaluation import ORIGINAL, Row
from protection.errors import PhotoError
from protection.photos import read_photo
from studies.models import Measurement, Study
from studies.preparing.pictures import flatten
from studies.spec.study import DAMAGED

FIGURES = ("lpips", "ssim", "psnr", "ranks")
MAX_SIDE = 1024


@dataclass(frozen=True)
class Album:
    photo: str
    person: str
    versions: list[Row]  # each with its `condition` and FIGURES


def list_measured(study: Study) -> list[Row]:
    tables = Measurement.objects.filter(study=study).values_list("tables__photos", flat=True)
    return tables.first() or []


def list_albums(study: Study) -> list[Album]:
    """A study that has no figures for each photo shows the photos that its raters see."""
    shown = study.pictures.exclude(file="").exclude(condition__in=[ORIGINAL, DAMAGED])
    albums: dict[str, Album] = {}
    for row in list_measured(study) or shown.values("photo", "person", "condition"):
        album = albums.setdefault(row["photo"], Album(row["photo"], row["person"], []))
        album.versions.append({key: row.get(key) for key in ("condition", *FIGURES)})
    return [albums[photo] for photo in sorted(albums)]


def locate_photo(study: Study, photo: str, condition: str) -> Path:
    """Only a photo that the study has recorded is found, whatever the request names."""
    files = {row["condition"]: row["file"] for row in list_measured(study) if row["photo"] == photo}
    photo_set = study.photo_sets.filter(slug=study.spec.photos.folder).only("slug").first()
    folder = photo_set.folder if photo_set else study.originals
    if files and folder:
        files[ORIGINAL] = Path(folder, photo)
    if condition in files and Path(files[condition]).is_file():
        return Path(files[condition])
    picture = study.pictures.exclude(file="").filter(photo=photo, condition=condition).first()
    if picture is None:
        raise Http404
    return Path(picture.file.path)


def show_photo(study: Study, photo: str, condition: str) -> HttpResponse:
    """Send pixels without loss or metadata, and reduce only a large photo."""
    try:
        image = flatten(read_photo(locate_photo(study, photo, condition)))
    except PhotoError:
        raise Http404 from None
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return HttpResponse(file.getvalue(), content_type="image/png")
