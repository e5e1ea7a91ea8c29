"""The data folder, which holds the database, the photos and the secret key."""

import functools
import os
import secrets
from pathlib import Path

import platformdirs

HOME = Path(os.environ.get("FACESTUDY_HOME") or platformdirs.user_data_path("facestudy"))
HOME = HOME.expanduser().absolute()
DATABASE = HOME / "facestudy.sqlite3"
STUDIES = HOME / "studies"
PHOTO_SETS = HOME / "photosets"


def make_home() -> None:
    """Keep faces, answers and ids from other users, even in a folder that they can read."""
    HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    for folder in STUDIES, PHOTO_SETS:
        folder.mkdir(mode=0o700, exist_ok=True)
    if not DATABASE.exists():
        DATABASE.touch(mode=0o600)


@functools.cache
def read_secret_key() -> str:
    """Read the key, which is made on first use. Commands that need no database never ask."""
    from filelock import FileLock

    make_home()
    path = HOME / "secret-key"
    with FileLock(HOME / ".secret-key.lock"):  # Two first commands must agree on one key.
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
