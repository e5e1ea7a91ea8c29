"""Launching a study, and keeping a launched one frozen."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone, translation

from protection.errors import UserError
from protection.recognizers import RECOGNIZERS
from protection.weights import LPIPS_BACKBONE, Weights
from studies import storage
from studies.errors import BadSettings
from studies.locks import Taken, hold, one_at_a_time
from studies.models import Measurement, Picture, Rater, Study, Version
from studies.preparing.inputs import Inputs, read_inputs
from studies.rating.slots import count_finished, lock_study
from studies.spec import StudySpec
from studies.spec.files import locate

FROZEN = (
    "A launched study is frozen. Give this one a new slug, or pass --replace if no person has"
    " taken part."
)


@contextmanager
def lock_folder(slug: str) -> Iterator[Path]:
    """Let one process at a time write a study's photos."""
    try:
        with hold(f"study-{slug}"):
            yield Path(settings.MEDIA_ROOT) / slug
    except Taken:
        raise UserError(f"Another `facestudy run` or a job is working on '{slug}'.") from None


def run_study(spec: StudySpec, base: Path, replace: bool = False) -> Study:
    """Prepare and launch a study, or confirm that it is launched. `base` anchors its paths."""
    with lock_folder(spec.slug) as folder:
        study = Study.objects.filter(slug=spec.slug).first()
        require_unowned(study)
        if study and not replace:
            study = update_launched(study, spec, read_inputs(spec, base))
        else:
            require_no_people(spec.slug)
            study = launch(spec, read_inputs(spec, base), folder)
    study.originals = str(locate(spec.photos.folder, base, "photos.folder").resolve())
    study.save(update_fields=["originals"])
    return study


def prepare_draft(study: Study) -> Study:
    """Protect and measure a draft, whose paths name photo sets. People cannot join it yet."""
    with lock_folder(study.slug) as folder:
        for photo_set in study.photo_sets.all():
            storage.fetch(photo_set.folder)
            storage.fetch(photo_set.table)
        inputs = read_inputs(study.spec, settings.PHOTO_SETS)
        for weights in list_weights(study.spec):
            if not weights.locate():
                weights.pull()
        return launch(study.spec, inputs, folder, Study.Status.READY)


def launch(spec: StudySpec, inputs: Inputs, folder: Path, status: str = Study.Status.OPEN) -> Study:
    require_language(spec.display.language.lower())
    weights = require_weights(spec)

    from studies.preparing.prepare import prepare_study  # It imports torch, which takes seconds.

    design, pictures, versions, measurement = prepare_study(spec, inputs, weights, folder)
    study = save_study(spec, design, pictures, versions, measurement, status)
    storage.erase_files({*storage.list_files(folder / "shown")} - {each.path for each in pictures})
    return study


def save_study(
    spec: StudySpec,
    design: dict[str, Any],
    pictures: list[Picture],
    versions: list[Version],
    measurement: Measurement,
    status: str = Study.Status.OPEN,
) -> Study:
    with one_at_a_time():
        for old in Study.objects.filter(slug=spec.slug).only("slug", "owner"):
            if status == Study.Status.OPEN:  # An account may have taken the slug meanwhile.
                require_unowned(old)
            lock_study(old)
        require_no_people(spec.slug)  # Someone may have joined while the photos were protected.
        study, _ = Study.objects.update_or_create(
            slug=spec.slug,
            defaults={
                "settings": spec.model_dump(mode="json"),
                "design": design,
                "status": status,
                "launched_at": timezone.now(),
            },
        )
        study.raters.all().delete()
        study.pictures.all().delete()
        study.versions.all().delete()
        study.snapshots.all().delete()
        measurement.study = study
        measurement.save()
        for each in chain(pictures, versions):
            each.study = study  # type: ignore[attr-defined]
        Picture.objects.bulk_create(pictures, 2000)
        Version.objects.bulk_create(versions, 2000)
    return Study.objects.get(pk=study.pk)


def require_language(language: str) -> None:
    with translation.override(language):
        if language.split("-")[0] != "en" and translation.gettext("Photo study") == "Photo study":
            problem = (
                f"the raters' pages have no translation into '{language}'."
                f" Choose 'en' or 'de', or add a catalog under {settings.LOCALE_PATHS[0]}."
            )
            raise BadSettings({"display.language": problem})


def list_weights(spec: StudySpec) -> list[Weights]:
    methods = [each.build_method() for each in spec.conditions.values() if each.method]
    weights = [RECOGNIZERS.get(name).weights for name in spec.all_recognizers()]
    return weights + [each for method in methods for each in method.weights] + [LPIPS_BACKBONE]


def require_weights(spec: StudySpec) -> list[Weights]:
    weights = list_weights(spec)
    for each in weights:
        each.require()
    for name, condition in spec.conditions.items():
        if condition.method:
            condition.build_method().require_models()
            spec.find_fed(name)
    return weights


def require_unowned(study: Study | None) -> None:
    if study and study.owner:
        raise UserError(f"'{study.slug}' belongs to the account {study.owner}. Use a new slug.")


def require_no_people(slug: str) -> None:
    if Rater.objects.filter(study__slug=slug, kind=Rater.Kind.PERSON).exists():
        raise UserError(f"People have taken part in '{slug}', so it stays. Use a new slug.")


def update_launched(study: Study, spec: StudySpec, inputs: Inputs) -> Study:
    """Take a new title, quota or completion code. Refuse any change to the design."""
    if changed := list_frozen_changes(study.spec, spec):
        raise UserError(f"'{spec.slug}' was launched with another {', '.join(changed)}. {FROZEN}")
    if inputs.fingerprint() != study.measurement.provenance["inputs_sha256"]:
        raise UserError(f"The photos of '{spec.slug}' have changed since its launch. {FROZEN}")
    return update_recruiting(study, spec)


def is_frozen(key: str) -> bool:
    return key == "recruiting.recruiter" or key.split(".")[0] not in ("title", "recruiting")


def list_frozen_changes(old: StudySpec, new: StudySpec) -> list[str]:
    changes = list_changes(old.model_dump(mode="json"), new.model_dump(mode="json"))
    # Where another version of a method ran, today's settings cannot be compared with its own.
    outdated = {
        f"conditions.{name}.{key}"
        for name, ran in old.conditions.items()
        if name in new.conditions and ran.settings.keys() != new.conditions[name].settings.keys()
        for key in ran.settings | new.conditions[name].settings
    }
    return [key for key in changes if is_frozen(key) and key not in outdated]


def update_recruiting(study: Study, spec: StudySpec) -> Study:
    studies = Study.objects.filter(pk=study.pk)
    with one_at_a_time():
        study = lock_study(study)
        finished = count_finished(study)
        if finished >= spec.recruiting.raters:
            studies.update(status=Study.Status.CLOSED)
        elif finished >= study.spec.recruiting.raters:  # It had closed at the old quota.
            studies.update(status=Study.Status.OPEN)
        changed = spec.model_dump(mode="json", include={"title", "recruiting"})
        studies.update(settings=study.settings | changed)
    return studies.get()


def list_changes(old: Any, new: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from list_changes(old.get(key), new.get(key), (*path, key))
    elif old != new:
        yield ".".join(part for part in path if part != "settings")
