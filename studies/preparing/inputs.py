"""Everything outside the study file that a study reads, checked before any slow work."""

from dataclasses import dataclass
from pathlib import Path

from evaluation.machines.photosets import (
    Entry,
    Problems,
    match_versions,
    read_photo_set,
    require_strangers,
)
from evaluation.people.attributes import read_attributes
from protection.files import find_photos, hash_file, hash_values
from studies.spec import StudySpec
from studies.spec.files import locate


@dataclass(frozen=True)
class Inputs:
    entries: list[Entry]
    decoys: Path | None
    folders: dict[str, dict[Entry, Path]]  # the conditions that other tools made
    attributes: dict[str, dict[str, str]]
    problems: Problems

    def fingerprint(self) -> str:
        return hash_values(
            [(entry.name.as_posix(), entry.sha256) for entry in self.entries],
            [[hash_file(path) for path in files.values()] for files in self.folders.values()],
            self.attributes,
        )


def read_inputs(spec: StudySpec, base: Path) -> Inputs:
    def find(key: str) -> Path | None:
        typed = getattr(spec.photos, key)
        return locate(typed, base, f"photos.{key}") if typed else None

    problems: Problems = {}
    folder = locate(spec.photos.folder, base, "photos.folder")
    decoys, table = find("decoys"), find("attributes")
    entries = read_photo_set(folder, find("confounders"), problems)
    people = {entry.person for entry in entries if entry.person}
    if decoys:
        require_strangers(people, find_photos(decoys), decoys)
    folders = {
        name: match_versions(entries, locate(c.folder, base, f"conditions.{name}.folder"), problems)
        for name, c in spec.conditions.items()
        if c.folder
    }
    return Inputs(
        entries, decoys, folders, read_attributes(table, people) if table else {}, problems
    )
