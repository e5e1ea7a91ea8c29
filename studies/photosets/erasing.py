"""Removing people from a photo set, with all that studies have made from their faces."""

from collections.abc import Collection, Iterable
from contextlib import ExitStack
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_list_or_404

from studies.designing.drafts import remove_folder, reset_study
from studies.jobs.queue import require_idle
from studies.models import Photo, PhotoSet, Study, Trial
from studies.photosets.uploading import save_attributes
from studies.preparing.launch import lock_folder


def remove_person(photo_set: PhotoSet, person: str) -> None:
    photos = photo_set.photos.exclude(person="").filter(person=person)
    get_list_or_404(photos)
    remove_photos(photo_set, photos)


def remove_loose_photo(photo_set: PhotoSet, number: int) -> None:
    """A photo in nobody's folder stands for a person, as confounders and decoys do."""
    photos = photo_set.photos.filter(person="", pk=number)
    get_list_or_404(photos)
    remove_photos(photo_set, photos)


def remove_photos(photo_set: PhotoSet, photos: QuerySet[Photo]) -> None:
    """The files go before the photos' rows, so that a removal that fails can be asked for again."""
    require_idle(photo_set)
    with ExitStack() as locks:  # A job would write the photos again.
        for study in photo_set.studies.all():
            require_idle(study)
            locks.enter_context(lock_folder(study.slug))
        files = {str(photo_set.folder / name) for name in photos.values_list("name", flat=True)}
        people = set(photos.exclude(person="").values_list("person", flat=True))
        for study in photo_set.studies.all():
            erase_from_study(study, photo_set, people, files)
        delete_photos(photo_set, photos)


def delete_photo_set(photo_set: PhotoSet) -> None:
    remove_photos(photo_set, photo_set.photos.all())
    photo_set.archive.unlink(missing_ok=True)
    remove_folder(photo_set.folder)
    remove_folder(photo_set.thumbnails)
    with transaction.atomic():
        for study in photo_set.studies.all():
            if not study.launched:
                reset_study(study)
        photo_set.delete()


def delete_photos(photo_set: PhotoSet, photos: QuerySet[Photo]) -> None:
    people = set()
    for photo in photos:
        photo.thumbnail.unlink(missing_ok=True)
        if photo.person:
            people.add(photo.person)
        else:
            (photo_set.folder / photo.name).unlink(missing_ok=True)
    for person in people:
        remove_folder(photo_set.folder / person)
    save_attributes(photo_set, {k: v for k, v in photo_set.attributes.items() if k not in people})
    photos.delete()


def erase_from_study(study: Study, photo_set: PhotoSet, people: set[str], files: set[str]) -> None:
    remove_folder(study.folder / "embeddings")  # They are named by content, and only a cache.
    spec = study.spec
    if photo_set.slug == spec.photos.decoys:
        erase_borrowed_faces(study)
    tools = {condition.folder for condition in spec.conditions.values()}
    if photo_set.slug not in {spec.photos.folder, *tools}:
        return
    rows = study.measurement.tables.get("photos", []) if study.prepared else []
    people = people | {row["person"] for row in rows if row["file"] in files}
    if photo_set.slug == spec.photos.folder:
        made = [Path(row["file"]) for row in rows if row["person"] in people]
        # Only their own: an editor could otherwise erase the owner's originals this way.
        own = study.photo_sets.filter(owner=photo_set.owner).exclude(pk=photo_set.pk)
        for other in own.filter(slug__in=tools):
            delete_versions(other, people, made)
    for folder in study.folder.glob("protected/*/*"):
        if folder.name in people:
            remove_folder(folder)
    if study.launched:
        erase_pictures(study, "person", people)
        forget_attributes(study, people)
    else:
        reset_study(study)


def erase_borrowed_faces(study: Study) -> None:
    """Which decoy the anonymizer blended into a photo is not recorded, so all its photos go."""
    conditions = study.spec.conditions

    def borrows(name: str) -> bool:
        after = study.spec.find_condition(conditions[name].after)
        return conditions[name].method == "anonymize" or (bool(after) and borrows(after))

    names = set(filter(borrows, conditions))
    for method in {"anonymize", *(conditions[name].method for name in names)}:
        for folder in study.folder.glob(f"protected/{method}-*"):
            remove_folder(folder)
    if names and study.launched:
        erase_pictures(study, "condition", names)
    elif names:
        reset_study(study)


def delete_versions(other: PhotoSet, people: Collection[str], made: Iterable[Path]) -> None:
    """Another tool's output is derived from the originals too, though it is a set of its own."""
    names = [p.relative_to(other.folder).as_posix() for p in made if other.folder in p.parents]
    delete_photos(other, other.photos.filter(Q(person__in=people) | Q(name__in=names)))
    for study in other.studies.all():
        remove_folder(study.folder / "embeddings")


@transaction.atomic
def erase_pictures(study: Study, key: str, values: Collection[str]) -> None:
    """The study goes on without these people's or conditions' trials. The answers given stay."""
    pictures = study.pictures.filter(**{f"{key}__in": values})
    for name in pictures.exclude(file="").values_list("file", flat=True):
        Path(settings.MEDIA_ROOT, name).unlink(missing_ok=True)
    shows = Q(reference__in=pictures) | Q(first__in=pictures) | Q(second__in=pictures)
    Trial.objects.filter(shows, answer=None).update(skipped=True)
    pictures.update(file="")
    if not study.pictures.exclude(file="").exists():
        Study.objects.filter(pk=study.pk).update(status=Study.Status.CLOSED)
    measurement = study.measurement
    rows = measurement.tables.get("photos", [])
    measurement.tables["photos"] = [row for row in rows if row[key] not in values]
    measurement.save()
    study.snapshots.all().delete()


def forget_attributes(study: Study, people: Collection[str]) -> None:
    measurement = study.measurement
    measurement.attributes = {k: v for k, v in measurement.attributes.items() if k not in people}
    measurement.save()
