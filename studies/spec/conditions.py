"""A study's photos, recognizers and conditions."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from protection.errors import UserError
from protection.methods import METHODS, Method
from protection.schema import BadKey, Section, list_problems, lower_keys
from studies.spec.fields import Folder, RecognizerNames


class Photos(Section):
    folder: Folder
    people: int | None = Field(None, ge=1, le=100_000)  # how many to protect; the rest are gallery
    per_person: int | None = Field(None, ge=1, le=10_000)
    confounders: Folder | None = None
    decoys: Folder | None = None
    attributes: Folder | None = None


class Recognizers(Section):
    against: RecognizerNames = []
    held_out: RecognizerNames = []

    @model_validator(mode="after")
    def check_roles(self) -> Self:
        if both := set(self.against) & set(self.held_out):
            raise BadKey("held_out", f"'{min(both)}' is optimized against, so it is not held out.")
        if not self.against + self.held_out:
            raise BadKey("against", 'is missing. Name a recognizer, such as ["dlib"].')
        return self


class Condition(Section):
    """A method with its settings, or a folder that another tool made."""

    method: str | None = None
    folder: Folder | None = None
    against: RecognizerNames | None = None
    settings: dict[str, Any] = {}

    def build_method(self) -> Method:
        return METHODS.get(self.method or "").model_validate(self.settings)


def gather_settings(name: str, typed: Any) -> Any:
    """Move a condition's other keys under `settings`, checked and with the defaults filled in."""
    if not isinstance(typed, Mapping):
        raise BadKey(name, f"should be a table that starts with the line [conditions.{name}].")
    keys = lower_keys(typed)
    own = {key: keys.pop(key) for key in Condition.model_fields if key in keys}
    if own.get("folder"):
        if own.get("method"):
            raise BadKey(name, "has both a method and a folder. Keep one.")
        return own | keys
    if "method" not in own and name.lower() not in METHODS.parts:
        for key in keys:  # A misspelled `method` would otherwise be blamed on the name.
            if key not in {field for each in METHODS.parts.values() for field in each.model_fields}:
                return own | keys
    method = str(own.get("method") or name).strip().lower()
    try:
        nested = own.get("settings", {})
        settings = METHODS.get(method).model_validate(nested | keys if keys else nested)
    except UserError as error:
        raise BadKey(f"{name}.method", str(error)) from None
    except ValidationError as error:
        key, problem = list_problems(error)[0]
        raise BadKey(f"{name}.{key}", problem) from None
    except TypeError:
        raise BadKey(f"{name}.settings", "should be a table.") from None
    return own | {"method": method, "settings": settings.model_dump()}
