"""Removing people from a photo set, with all that studies have made from their faces."""

from collections.abc import Collection, Iterable
from contextlib import ExitStack
from pathlib import Path

from django.db.models import Q, QuerySet
from django.shortcuts import get_list_or_404

from studies import storage
from studies.designing.drafts import reset_study
from studies.jobs.queue import require_idle
from studies.locks import one_at_a_time
from studies.models import Batch, Photo, PhotoSet, Study, Trial
from studies.photosets.uploading import save_attributes
from studies.preparing.launch import lock_folder
from studies.rating.slots import lock_study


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
        files = {photo_set.folder / name for name in photos.values_list("name", flat=True)}
        people = set(photos.exclude(person="").values_list("person", flat=True))
        for study in photo_set.studies.all():
            erase_from_study(study, photo_set, people, files)
        delete_photos(photo_set, photos)


def delete_photo_set(photo_set: PhotoSet) -> None:
    remove_photos(photo_set, photo_set.photos.all())
    storage.erase(photo_set.archive, photo_set.folder, photo_set.thumbnails)
    with one_at_a_time():
        for study in photo_set.studies.all():
            if not study.launched:
                reset_study(study)
        photo_set.delete()


def delete_photos(photo_set: PhotoSet, photos: QuerySet[Photo]) -> None:
    people = {photo.person for photo in photos} - {""}
    storage.erase_files([photo.thumbnail for photo in photos])
    storage.erase(*{photo_set.folder / (photo.person or photo.name) for photo in photos})
    save_attributes(photo_set, {k: v for k, v in photo_set.attributes.items() if k not in people})
    photos.delete()


def list_albums(study: Study) -> set[Path]:
    """List the folders protected/RECIPE/PERSON, even those that hold only a half-written file."""
    stored = {path.parent for path in storage.list_files(study.folder / "protected")}
    return stored | set(study.folder.glob("protected/*/*"))


def erase_from_study(study: Study, photo_set: PhotoSet, people: set[str], files: set[Path]) -> None:
    # These are named by content, and are only a cache and what a killed job left.
    storage.erase(study.folder / "embeddings", study.folder / "handoff")
    Batch.objects.filter(slug=study.slug).delete()
    spec = study.spec
    if photo_set.slug == spec.photos.decoys:
        erase_borrowed_faces(study)
    tools = {condition.folder for condition in spec.conditions.values()}
    if photo_set.slug not in {spec.photos.folder, *tools}:
        return
    rows = [
        (who, storage.find_file(name)) for who, name in study.versions.values_list("person", "file")
    ]
    people = people | {person for person, file in rows if file in files}
    if photo_set.slug == spec.photos.folder:
        made = [file for person, file in rows if person in people]
        # Only their own: an editor could otherwise erase the owner's originals this way.
        own = study.photo_sets.filter(owner=photo_set.owner).exclude(pk=photo_set.pk)
        for other in own.filter(slug__in=tools):
            delete_versions(other, people, made)
    storage.erase(*(folder for folder in list_albums(study) if folder.name in people))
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
    starts = ("anonymize-", *(f"{conditions[name].method}-" for name in names))
    storage.erase(
        *{each.parent for each in list_albums(study) if each.parent.name.startswith(starts)}
    )
    if names and study.launched:
        erase_pictures(study, "condition", names)
    elif names:
        reset_study(study)


def delete_versions(other: PhotoSet, people: Collection[str], made: Iterable[Path]) -> None:
    """Another tool's output is derived from the originals too, though it is a set of its own."""
    names = [p.relative_to(other.folder).as_posix() for p in made if other.folder in p.parents]
    delete_photos(other, other.photos.filter(Q(person__in=people) | Q(name__in=names)))
    for study in other.studies.all():
        storage.erase(study.folder / "embeddings")


@one_at_a_time()
def erase_pictures(study: Study, key: str, values: Collection[str]) -> None:
    """The study goes on without these people's or conditions' trials. The answers given stay."""
    lock_study(study)  # Someone who joins meanwhile would be given these trials.
    pictures = study.pictures.filter(**{f"{key}__in": values})
    storage.erase_files({picture.path for picture in pictures.exclude(file="")})
    shows = Q(reference__in=pictures) | Q(first__in=pictures) | Q(second__in=pictures)
    Trial.objects.filter(shows, answer=None).update(skipped=True)
    pictures.update(file="")
    if not study.pictures.exclude(file="").exists():
        Study.objects.filter(pk=study.pk).update(status=Study.Status.CLOSED)
    study.versions.filter(**{f"{key}__in": values}).delete()
    study.snapshots.all().delete()


def forget_attributes(study: Study, people: Collection[str]) -> None:
    measurement = study.measurement
    measurement.attributes = {k: v for k, v in measurement.attributes.items() if k not in people}
    measurement.save()
