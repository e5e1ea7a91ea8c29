"""Study files, and the paths in them."""

import tomllib
from pathlib import Path

from django.utils.text import slugify

from protection.errors import UserError, suggest
from studies.spec.study import StudySpec

MAX_BYTES = 1_000_000


def read_study_file(path: Path) -> StudySpec:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than a study file may be ({MAX_BYTES:,} bytes).")
    try:
        typed = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, and a path"
            " with backslashes needs 'single' ones."
        ) from None
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to be a study file.") from None
    if "slug" not in map(str.lower, typed):
        typed["slug"] = slugify(path.stem)[:50] or "study"
    return StudySpec.parse(typed, str(path))


def locate(typed: str, base: Path, key: str) -> Path:
    """Find a path of a study file, which is relative to that file's folder."""
    path = base / Path(typed.replace("\\", "/")).expanduser()
    if not path.exists():
        beside = sorted(each.name for each in path.parent.glob("[!.]*"))
        raise UserError(
            f"{key}: {path} does not exist. {suggest(path.name, beside) * bool(beside)}"
        )
    return path
