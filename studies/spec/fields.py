"""Kinds of value that several sections of a study use."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, StringConstraints, ValidationInfo

from protection.errors import UserError
from protection.recognizers import RECOGNIZERS

# The context for a stored study. Its methods and recognizers are a record of what ran, and are not
# looked up: it must open even when a card, a package or a setting has gone since.
STORED = "stored"


def make_list(value: Any) -> Any:
    """Take "a, b" for ["a", "b"]."""
    return (
        [part for part in re.split(r"[,\s]+", value) if part] if isinstance(value, str) else value
    )


def check_recognizers(names: list[str], info: ValidationInfo) -> list[str]:
    if info.context == STORED:
        return names
    try:
        return list(dict.fromkeys(RECOGNIZERS.get(name).name for name in names))
    except UserError as error:
        raise ValueError(str(error)) from None


def check_url(url: str) -> str:
    if url and not re.fullmatch(r"https?://\S+", url, re.IGNORECASE):
        raise ValueError(f"'{url}' should be an address that starts with https://.")
    return url


Line = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Folder = Annotated[str, StringConstraints(min_length=1, max_length=4096)]
Markdown = Annotated[str, StringConstraints(max_length=50_000)]
Names = Annotated[list[Line], BeforeValidator(make_list)]
RecognizerNames = Annotated[Names, AfterValidator(check_recognizers)]
Url = Annotated[str, StringConstraints(max_length=2000), AfterValidator(check_url)]
