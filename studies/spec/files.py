"""Study files, and the paths in them."""

import io
import re
import tomllib
from pathlib import Path
from typing import Any

import tomli_w
from django.utils.text import slugify

from protection.errors import UserError, suggest
from studies.spec.study import StudySpec

MAX_BYTES = 1_000_000
LONG_KEY = re.compile(rb"""^[ \t\[]*+(?:[\w"'-]++[ \t]*+\.[ \t]*+){100}""", re.MULTILINE)


def read_study_file(path: Path) -> StudySpec:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than a study file may be ({MAX_BYTES:,} bytes).")
    typed = read_toml(path.read_bytes(), str(path))
    if "slug" not in map(str.lower, typed):
        typed["slug"] = slugify(path.stem)[:50] or "study"
    return StudySpec.parse(typed, str(path))


def read_toml(content: bytes, source: str) -> dict[str, Any]:
    too_deep = f"{source} is nested too deeply to be a study file."
    if LONG_KEY.search(content):  # The parser's time and memory grow with the square of its parts.
        raise UserError(too_deep)
    try:
        return tomllib.loads(io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read())
    except UnicodeDecodeError:
        raise UserError(f"{source} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except ValueError as error:
        raise UserError(
            f"{source} is not valid TOML: {error}. Text needs straight quotes, and a path"
            " with backslashes needs 'single' ones."
        ) from None
    except RecursionError:
        raise UserError(too_deep) from None


def tidy_settings(spec: StudySpec) -> dict[str, Any]:
    """Give a study as one would type it. Methods keep every setting, as a record of what ran."""
    typed = drop_unset(spec.model_dump(mode="json", exclude_defaults=True))
    for condition in typed["conditions"].values():
        condition.update(condition.pop("settings", {}))
    return typed


def drop_unset(value: Any) -> Any:
    """TOML has no null."""
    if isinstance(value, dict):
        return {key: drop_unset(each) for key, each in value.items() if each is not None}
    return [*map(drop_unset, value)] if isinstance(value, list) else value


def write_toml(typed: dict[str, Any]) -> str:
    return tomli_w.dumps(typed)


def locate(typed: str, base: Path, key: str) -> Path:
    """Find a path of a study file, which is relative to that file's folder."""
    path = base / Path(typed.replace("\\", "/")).expanduser()
    if not path.exists():
        beside = sorted(each.name for each in path.parent.glob("[!.]*"))
        raise UserError(
            f"{key}: {path} does not exist. {suggest(path.name, beside) * bool(beside)}"
        )
    return path
