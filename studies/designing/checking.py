"""Checking settings that come through the web, where a folder can only be an uploaded set."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any, get_args, get_type_hints

from pydantic import BaseModel, ValidationError

from protection.errors import suggest
from protection.schema import list_problems
from studies.errors import BadSettings, hide_paths
from studies.models import PhotoSet, Study
from studies.preparing.launch import require_language
from studies.spec import StudySpec
from studies.spec.fields import Folder

SET_KEYS = [("photos", "folder"), ("photos", "confounders"), ("photos", "decoys")]
TABLE_KEY = ("photos", "attributes")

Key = tuple[str, ...]


def parse_settings(typed: Mapping[str, Any]) -> StudySpec:
    try:
        return StudySpec.model_validate(typed)
    except ValidationError as error:
        raise BadSettings({key: hide_paths(text) for key, text in list_problems(error)}) from None


def names_path(annotation: Any) -> bool:
    is_path = isinstance(annotation, type) and issubclass(annotation, PurePath)
    return is_path or annotation == Folder or any(map(names_path, get_args(annotation)))


def list_paths(value: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Find every path by its type, so that a new setting is refused until it is mapped."""
    if isinstance(value, BaseModel):
        types = get_type_hints(type(value), include_extras=True)
        for name, each in value:
            if not names_path(types[name]):
                yield from list_paths(each, (*key, name))
            elif each:
                yield (*key, name), each
    elif isinstance(value, dict | list | tuple):
        for place, each in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from list_paths(each, (*key, str(place)))


def list_study_paths(spec: StudySpec) -> Iterator[tuple[Key, Any]]:
    yield from list_paths(spec)
    for name, condition in spec.conditions.items():
        if condition.method:  # Another package's method may take a file.
            yield from list_paths(condition.build_method(), ("conditions", name, "settings"))


def name_choices(key: Key, sets: Sequence[PhotoSet]) -> dict[str, PhotoSet]:
    """Give the values that a path may have. Each is also its place below the photo sets' folder."""
    if key == TABLE_KEY:
        return {each.table.name: each for each in sets if each.attributes}
    if key in SET_KEYS or (key[0], *key[2:]) == ("conditions", "folder"):
        return {each.slug: each for each in sets}
    return {}


def check_settings(
    typed: Mapping[str, Any], sets: Sequence[PhotoSet]
) -> tuple[StudySpec, set[PhotoSet]]:
    """Give the study, and those of `sets` that it uses."""
    spec = parse_settings(typed)
    used, problems = set(), {}
    for key, value in list_study_paths(spec):
        choices = name_choices(key, sets)
        if isinstance(value, str) and value in choices:
            used.add(choices[value])
        else:
            what = "tables of attributes" if key == TABLE_KEY else "photo sets"
            hint = suggest(value, choices) if choices else "None is there to choose."
            problems[".".join(key)] = f"'{value}' is not one of your {what}. {hint}"
    try:
        require_language(spec.display.language.lower())
    except BadSettings as error:
        problems |= {key: hide_paths(problem) for key, problem in error.problems.items()}
    if problems:
        raise BadSettings(problems)
    return spec, used


def require_photo_sets(study: Study) -> None:
    """A set may have been deleted since the study was saved, and its slug gone to someone else."""
    check_settings(study.settings, list(study.photo_sets.all()))
