"""The data folder, which holds the database, the photos and the secret key."""

import atexit
import contextlib
import functools
import os
import secrets
import shutil
from pathlib import Path

import platformdirs

HOME = Path(os.environ.get("FACESTUDY_HOME") or platformdirs.user_data_path("facestudy"))
HOME = HOME.expanduser().absolute()
DATABASE = HOME / "facestudy.sqlite3"
# With a bucket, the photos live there, and each process works on copies in a folder of its own.
BUCKET = os.environ.get("FACESTUDY_STORAGE", "")
FILES = HOME / "scratch" / secrets.token_hex(8) if BUCKET else HOME
STUDIES = FILES / "studies"
PHOTO_SETS = FILES / "photosets"


def make_home() -> None:
    """Keep faces, answers and ids from other users, even in a folder that they can read."""
    HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    if BUCKET:
        claim_scratch()
    for folder in STUDIES, PHOTO_SETS:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (os.environ.get("DATABASE_URL") or DATABASE.exists()):
        DATABASE.touch(mode=0o600)


@functools.cache
def claim_scratch() -> object:
    """Remove the copies that killed processes left, and give the lock that keeps our own."""
    from filelock import FileLock, Timeout

    FILES.parent.mkdir(mode=0o700, exist_ok=True)
    with FileLock(HOME / ".scratch.lock"):
        for other in FILES.parent.glob("*.lock"):
            with contextlib.suppress(Timeout):
                FileLock(other, timeout=0).acquire().lock.release()
                shutil.rmtree(other.with_suffix(""), ignore_errors=True)
                other.unlink(missing_ok=True)
        atexit.register(shutil.rmtree, FILES, ignore_errors=True)
        return FileLock(FILES.with_suffix(".lock")).acquire()


@functools.cache
def read_secret_key() -> str:
    """Read the key, which is made on first use. Commands that need no database never ask."""
    from filelock import FileLock

    if key := os.environ.get("FACESTUDY_SECRET_KEY"):
        return key
    make_home()
    path = HOME / "secret-key"
    with FileLock(HOME / ".secret-key.lock"):  # Two first commands must agree on one key.
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
