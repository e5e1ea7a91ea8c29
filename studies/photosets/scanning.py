"""The job that unpacks a photo set and looks for the face in each photo."""

from collections.abc import Sequence

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from PIL import ImageDraw

from protection.errors import PhotoError
from protection.files import hash_file, write_whole
from protection.photos import read_photo
from protection.progress import Advance, progress_bar
from studies import storage
from studies.errors import hide_paths
from studies.models import Photo, PhotoSet
from studies.photosets.archives import list_members, open_archive, unpack_member
from studies.preparing.pictures import flatten, frame_face

THUMBNAIL = (160, 160)
BATCH = 32
MARK = "#56b4e9"


def scan_photo_set(photo_set: PhotoSet) -> None:
    from protection.workers import map_batches  # It imports torch, which takes seconds.

    storage.fetch(photo_set.archive)
    if photo_set.archive.exists():
        unpack_photos(photo_set)
    storage.fetch(photo_set.folder)
    waiting = list(photo_set.photos.filter(checked=False).order_by("pk"))
    with progress_bar("Finding faces", len(waiting)) as advance:
        for checked in map_batches(check_photos, waiting, BATCH, advance):
            Photo.objects.bulk_update(checked, ["checked", "problem", "has_thumbnail"])
    PhotoSet.objects.filter(pk=photo_set.pk).update(ready=True)


def unpack_photos(photo_set: PhotoSet) -> None:
    storage.erase(photo_set.folder)  # An earlier try may have left some.
    photos = []
    firsts: dict[str, str] = {}
    with open_archive(photo_set.archive) as archive:
        members = list_members(archive)
        with progress_bar("Unpacking", len(members)) as advance:
            for name, member in members.items():
                person = name.parts[0] if len(name.parts) > 1 else ""
                photo = Photo(photo_set=photo_set, person=person, name=str(name))
                try:
                    unpack_member(archive, member, photo_set.folder / name)
                    first = firsts.setdefault(hash_file(photo_set.folder / name), photo.name)
                    if first != photo.name:
                        raise PhotoError(f"is a copy of {first}")
                except PhotoError as error:
                    photo.checked, photo.problem = True, str(error)
                photos.append(photo)
                advance(1)
    storage.publish(photo_set.folder)
    with transaction.atomic():
        photo_set.photos.all().delete()
        Photo.objects.bulk_create(photos, 2000)
    storage.erase(photo_set.archive)


def check_photos(photos: Sequence[Photo], advance: Advance) -> list[Sequence[Photo]]:
    for photo in photos:
        check_photo(photo)
        advance(1)
    return [photos]


def check_photo(photo: Photo) -> None:
    """Keep a thumbnail that marks the face that a study would use, or else shows the photo."""
    from protection.detection import find_subject

    photo.checked, image = True, None
    try:
        read = read_photo(photo.photo_set.folder / photo.name)
        image = flatten(read)
        face = find_subject(read.pixels)
        box = *(face.center - face.size / 2), *(face.center + face.size / 2)
        ImageDraw.Draw(image).rectangle(box, outline=MARK, width=round(face.size / 30))
        image = frame_face(image, face)
    except PhotoError as error:
        photo.problem = hide_paths(error)
    if image:
        image.thumbnail(THUMBNAIL)
        with write_whole(photo.thumbnail) as scratch:
            image.save(scratch, "JPEG", quality=85)
        storage.publish(photo.thumbnail)
        photo.has_thumbnail = True


def show_thumbnail(photo_set: PhotoSet, number: int) -> HttpResponse:
    photo = get_object_or_404(photo_set.photos, pk=number, has_thumbnail=True)
    return HttpResponse(storage.read_file(photo.thumbnail), content_type="image/jpeg")
