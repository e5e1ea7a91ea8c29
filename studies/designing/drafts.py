"""Creating, changing, cloning and deleting a study."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone

from protection.errors import UserError
from studies import storage
from studies.access import list_usable_sets
from studies.designing.checking import check_settings, parse_settings
from studies.designing.planning import plan_study
from studies.errors import BadSettings
from studies.jobs.queue import require_idle
from studies.locks import one_at_a_time
from studies.models import Batch, Measurement, PhotoSet, Rater, Study
from studies.preparing.launch import list_frozen_changes, lock_folder, update_recruiting
from studies.rating.slots import lock_study
from studies.slugs import choose_slug
from studies.spec import StudySpec
from studies.spec.files import tidy_settings

# Changing these leaves the protected photos, their measurement and the trials as they are.
LIGHT_SECTIONS = ("recruiting", "screening", "exclude", "display", "texts")


def is_taken(slug: str) -> bool:
    """A folder without a study is the work of a `facestudy run` that has not finished."""
    stored = Study.objects.filter(slug=slug).exists() or storage.exists(settings.MEDIA_ROOT / slug)
    return stored or slug == "demo"  # `facestudy demo` would take it for its own.


def add_slug(typed: Mapping[str, Any], study: Study | None) -> dict[str, Any]:
    keys = {key.strip().lower(): value for key, value in typed.items()}
    if "slug" in keys:
        return dict(typed)
    slug = study.slug if study else choose_slug(str(keys.get("title") or ""), "study", is_taken)
    return {"slug": slug, **typed}


def check_draft(
    user: User, typed: Mapping[str, Any], study: Study | None = None
) -> tuple[StudySpec, set[PhotoSet]]:
    spec, sets = check_settings(add_slug(typed, study), list(list_usable_sets(user, study)))
    if study and spec.slug != study.slug:
        raise BadSettings({"slug": f"cannot change from '{study.slug}'. Clone the study instead."})
    if not study and is_taken(spec.slug):
        free = choose_slug(spec.slug, "study", is_taken)
        raise BadSettings({"slug": f"'{spec.slug}' is taken. '{free}' is free."})
    return spec, sets


@one_at_a_time()
def create_study(user: User, typed: Mapping[str, Any]) -> Study:
    spec, sets = check_draft(user, typed)
    plan_study(spec)
    study = user.studies.create(
        slug=spec.slug, settings=spec.model_dump(mode="json"), design={}, status=Study.Status.DRAFT
    )
    study.photo_sets.set(sets)
    return study


def update_study(user: User, study: Study, typed: Mapping[str, Any]) -> None:
    unwanted = []
    with one_at_a_time():
        study = Study.objects.get(pk=study.pk)  # It may have been launched or protected meanwhile.
        if study.launched:
            update_frozen(study, parse_settings(add_slug(typed, study)))
            return
        require_idle(study)
        spec, sets = check_draft(user, typed, study)
        plan_study(spec)
        sections = {key.split(".")[0] for key in list_frozen_changes(study.spec, spec)}
        if sections.difference(LIGHT_SECTIONS):
            reset_study(study)
        # What came from a set that the study no longer uses could not be erased with its people.
        if spec.photos.folder != study.spec.photos.folder:
            unwanted.append("protected")
        if set(study.photo_sets.all()) - sets:
            unwanted.append("embeddings")
        study.settings, study.launched_at = spec.model_dump(mode="json"), timezone.now()
        study.save()
        study.photo_sets.set(sets)
    for name in unwanted:
        storage.erase(study.folder / name)


def update_frozen(study: Study, spec: StudySpec) -> None:
    if changed := list_frozen_changes(study.spec, spec):
        problem = "is frozen, since the study is launched. Clone the study to change it."
        raise BadSettings(dict.fromkeys(changed, problem))
    update_recruiting(study, spec)


@one_at_a_time()
def reset_study(study: Study) -> None:
    """Make a study that is not launched a draft again. Its protected photos are reused."""
    if lock_study(study).launched:
        raise UserError(f"'{study.slug}' has just been launched. Try again.")
    for rows in study.raters, study.pictures, study.versions, study.snapshots:
        rows.all().delete()
    Measurement.objects.filter(study=study).delete()
    storage.erase(study.folder / "shown")
    study.status, study.design = Study.Status.DRAFT, {}
    study.save(update_fields=["status", "design"])


def copy_settings(study: Study) -> dict[str, Any]:
    typed = tidy_settings(study.spec) | {"title": f"{study.title[:190]} (copy)"}
    del typed["slug"]
    return typed


def clone_study(user: User, study: Study) -> Study:
    """Make a draft with the same settings, which need not protect the same photos again."""
    clone = create_study(user, copy_settings(study))
    if study.owner:
        with lock_folder(clone.slug) as folder:
            storage.copy_folder(study.folder / "protected", folder / "protected")
    return clone


def delete_study(study: Study, confirmation: str) -> None:
    """Delete a study and its files. If people took part, `confirmation` must be its slug."""
    with lock_folder(study.slug) as folder, one_at_a_time():
        require_idle(study)
        lock_study(study)
        if confirmation != study.slug and study.raters.filter(kind=Rater.Kind.PERSON).exists():
            raise UserError(f"People have taken part. Confirm with the slug, '{study.slug}'.")
        Batch.objects.filter(slug=study.slug).delete()
        study.delete()
    storage.erase(folder)
