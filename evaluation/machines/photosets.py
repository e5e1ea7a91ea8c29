"""Photos grouped by person, and their versions from another tool."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from protection.errors import UserError
from protection.files import find_photos, fold_name, hash_file, hash_values

Problems = dict[Path, str]  # why each photo could not be used
TOOL_SUFFIXES = ["_cloaked", "_low_cloaked", "_mid_cloaked", "_high_cloaked", "_attacked"]


@dataclass(frozen=True)
class Entry:
    person: str  # empty for a confounder
    name: Path  # below the set's folder
    path: Path
    sha256: str


def read_photo_set(folder: Path, confounders: Path | None, problems: Problems) -> list[Entry]:
    """List a folder per person, then the confounders.

    Only the first copy of a file is kept, since a query must not find itself in the gallery.
    """
    names = find_photos(folder)
    if all(len(name.parts) == 1 for name in names):
        raise UserError(f"{folder} needs a folder for each person, such as {folder}/ada/1.jpg.")
    listed = [(name.parts[0], name, folder) for name in names if len(name.parts) > 1]
    for name in names:
        if len(name.parts) == 1:
            problems[folder / name] = "is not in a person's folder"
    if confounders:
        others = find_photos(confounders)
        require_strangers({person for person, *_ in listed}, others, confounders)
        listed += [("", name, confounders) for name in others]
    entries: dict[str, Entry] = {}
    for person, name, root in listed:
        try:
            entry = Entry(person, name, root / name, hash_file(root / name))
        except OSError as error:
            problems[root / name] = f"cannot be read: {error.strerror}"
            continue
        first = entries.setdefault(entry.sha256, entry)
        if first is not entry:
            problems[entry.path] = f"is a copy of {first.path}"
    return list(entries.values())


def draw_albums(entries: Iterable[Entry], seed: int) -> list[list[Entry]]:
    """Give each person's photos, with the people in an order that the seed decides."""
    albums: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.person:
            albums.setdefault(entry.person, []).append(entry)
    # People with one photo come last, since neither recall nor identification can use them.
    order = sorted(albums, key=lambda name: (len(albums[name]) < 2, hash_values(seed, name)))
    return [albums[name] for name in order]


def require_strangers(people: set[str], photos: Iterable[Path], folder: Path) -> None:
    if shared := sorted(people & {photo.parts[0] for photo in photos}):
        raise UserError(
            f"{folder} must hold other people than the photo set, but both have a folder"
            f" '{shared[0]}'. Remove it, or rename it if this is someone else."
        )


def match_versions(entries: Sequence[Entry], folder: Path, problems: Problems) -> dict[Entry, Path]:
    """Pair originals with the files of the same stem in a folder that another tool wrote.

    A file in no person's folder is matched by its stem alone, where that is unambiguous.
    """
    index: dict[str, set[Entry]] = {}
    for entry in entries:
        if entry.person:
            for name in entry.name, Path(entry.name.name):
                for key in name, name.with_suffix(""):
                    index.setdefault(fold_name(key), set()).add(entry)
    versions: dict[Entry, Path] = {}
    for name in find_photos(folder):
        stem = fold_name(name.with_suffix(""))
        keys = [stem, fold_name(name), *(stem.removesuffix(suffix) for suffix in TOOL_SUFFIXES)]
        found = [index[key] for key in keys if key in index]
        original = next((next(iter(each)) for each in found if len(each) == 1), None)
        if original is None:
            problems[folder / name] = f"matches {'several originals' if found else 'no original'}"
        elif original in versions:
            raise UserError(
                f"{versions[original]} and {folder / name} are both versions of {original.path}."
                " Keep one of them in that folder."
            )
        else:
            versions[original] = folder / name
    if not versions:
        raise UserError(f"No photo in {folder} has the folder and name of an original.")
    return versions
