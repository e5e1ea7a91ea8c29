"""Photos in a folder, a zip or a tar archive, by names that cannot leave their set."""

import re
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

from protection.errors import UserError
from protection.files import PHOTO_SUFFIXES, find_photos

Member = TypeVar("Member")
Opener = Callable[[], Any]  # gives a file to read

MAX_PHOTO_BYTES = 200 * 10**6
UTF8_FLAG = 0x800


def read_zip_name(member: zipfile.ZipInfo) -> str:
    if not member.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so.
            return member.filename.encode("cp437").decode()
    return member.filename


def name_photo(typed: str) -> PurePosixPath | None:
    """Give an entry's name, or None if it is no photo."""
    text = unicodedata.normalize("NFC", typed).replace("\\", "/")
    name = PurePosixPath(text)
    if name.is_absolute() or ".." in name.parts or re.search(r"(^|/)[A-Za-z]:", text):
        raise UserError(f"{text!r:.200} would lie outside the archive's folder.")
    hidden = any(part.startswith((".", "__MACOSX")) for part in name.parts)
    stray = hidden or text.endswith("/") or name.suffix.lower() not in PHOTO_SUFFIXES
    return None if stray else name


def strip_top(members: Mapping[PurePosixPath, Member]) -> dict[PurePosixPath, Member]:
    """Leave out the folders that hold all the photos."""
    while len({name.parts[0] for name in members}) == 1 and min(len(n.parts) for n in members) > 1:
        members = {PurePosixPath(*name.parts[1:]): each for name, each in members.items()}
    return dict(members)


@contextmanager
def open_photos(source: Path) -> Iterator[dict[PurePosixPath, Opener]]:
    """Give the photos in the order in which they are stored, which is the fast one to read in."""

    def gather(entries: Iterator[tuple[str, Opener]]) -> dict[PurePosixPath, Opener]:
        return strip_top({name: opener for text, opener in entries if (name := name_photo(text))})

    try:
        if source.is_dir():
            yield gather(
                (p.as_posix(), partial(Path.open, source / p, "rb")) for p in find_photos(source)
            )
        elif source.suffix.lower() == ".zip":
            with zipfile.ZipFile(source) as zipped:
                yield gather((read_zip_name(m), partial(zipped.open, m)) for m in zipped.infolist())
        else:
            with tarfile.open(source) as tar:
                yield gather((m.name, partial(tar.extractfile, m)) for m in tar if m.isfile())
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise UserError(f"{source} is not a whole zip or tar archive without a password.") from None


def copy_photo(file: IO[bytes], target: Path) -> None:
    content = file.read(MAX_PHOTO_BYTES + 1)
    if len(content) > MAX_PHOTO_BYTES:
        raise UserError(f"{target.name} is larger than {MAX_PHOTO_BYTES // 10**6} MB.")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)
