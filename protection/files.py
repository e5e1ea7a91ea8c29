"""Finding photos in folders, naming their protected versions, and writing files whole."""

import hashlib
import os
import secrets
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from protection.errors import UserError

READABLE = "jpg jpeg jpe jfif mpo png webp heic heif avif bmp tif tiff gif pgm ppm"
# Photos in these formats are named as unreadable, so that nobody takes them for protected.
UNREADABLE = "dng cr2 cr3 nef arw raf orf rw2 jxl jp2 psd"
PHOTO_SUFFIXES = {f".{suffix}" for suffix in f"{READABLE} {UNREADABLE}".split()}


def find_photos(folder: Path) -> list[Path]:
    return find_files(folder, PHOTO_SUFFIXES, "photos")


def find_files(folder: Path, suffixes: Collection[str], kind: str) -> list[Path]:
    """List the files below a folder, relative to it. Hidden and stray files are passed over."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")

    def fail(error: OSError) -> None:
        raise error

    found, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX")) and Path(parent, name).resolve() not in seen
        ]
        found += [
            Path(parent, name).relative_to(folder)
            for name in names
            if not name.startswith(".") and Path(name).suffix.lower() in suffixes
        ]
    if not found:
        raise UserError(f"{folder} holds no {kind}.")
    return sorted(found)


def fold_name(path: Path) -> str:
    """Spell a path so that names which macOS or Windows treat as one are equal."""
    return unicodedata.normalize("NFC", path.as_posix()).casefold()


def name_outputs(photos: Sequence[Path]) -> list[Path]:
    """Name each photo's protected file: a.png, or a.jpg.png where two photos share a stem."""
    plain = [photo.with_suffix(".png") for photo in photos]
    full = [photo.with_name(f"{photo.name}.png") for photo in photos]
    while True:
        uses = Counter(map(fold_name, plain))
        renamed = [b if uses[fold_name(a)] > 1 else a for a, b in zip(plain, full, strict=True)]
        if renamed == plain:
            return plain
        plain = renamed


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_values(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


@contextmanager
def write_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` on success: a file that exists is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
