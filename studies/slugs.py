"""Slugs for what is made on the web. Each names a folder, so it is unique on the server."""

from collections.abc import Callable
from itertools import count

from django.utils.text import slugify


def choose_slug(name: str, default: str, taken: Callable[[str], bool]) -> str:
    stem = slugify(name)[:44].strip("-_") or default
    slugs = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(slug for slug in slugs if not taken(slug))
