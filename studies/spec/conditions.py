"""A study's photos, recognizers and conditions."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from protection.errors import UserError
from protection.methods import METHODS, Method, expand_name
from protection.schema import BadKey, Section, list_problems, lower_keys
from studies.spec.fields import Folder, Line, RecognizerNames, check_recognizers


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
    after: Line | None = None  # the condition whose photos the method works on
    calibrate: float | Line | None = None  # a transfer recall to reach, or the condition to match
    missing: Literal["skip", "original"] = "skip"
    hides_from: Literal["machines", "people"] | None = None  # by default, as the method means to
    service: Line | None = None  # the recognizer that should still know a face hidden from people
    settings: dict[str, Any] = {}

    @field_validator("calibrate", mode="before")
    @classmethod
    def read_target(cls, typed: Any) -> Any:
        if isinstance(typed, bool):
            raise ValueError('should be a recall such as 0.3, or a condition such as "fawkes".')
        if match := re.fullmatch(r"(-?\d*[.,]?\d+) ?(%?)", str(typed).strip()):
            number = float(match[1].replace(",", "."))
            typed = number / 100 if match[2] or number > 1 else number
            if not 0 <= typed < 1:
                raise ValueError("should be a recall below 100%, such as 0.3 or '30%'.")
        return typed

    @field_validator("hides_from", mode="before")
    @classmethod
    def read_audience(cls, typed: Any) -> Any:
        return typed.strip().lower() if isinstance(typed, str) else typed

    @field_validator("service")
    @classmethod
    def check_service(cls, typed: str | None, info: ValidationInfo) -> str | None:
        return typed and check_recognizers([typed], info)[0]

    @property
    def audience(self) -> str:
        return self.hides_from or METHODS.parts.get(self.method or "", Method).hides_from

    @model_validator(mode="after")
    def check_kind(self) -> Self:
        if not self.method and not self.folder:
            raise BadKey("method", "is missing. Give a method or a folder.")
        for key in "after", "calibrate":
            if self.folder and getattr(self, key) is not None:
                raise BadKey(key, "needs a method, but this condition is a folder.")
        if self.service and self.audience != "people":
            raise BadKey("service", 'needs hides_from = "people".')
        return self

    def build_method(self) -> Method:
        return METHODS.get(self.method or "").parse(self.settings, f"The settings of {self.method}")


def rejoin_presets(typed: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """TOML reads [conditions.VQGAN_0.005_128] as a table 005_128 inside a table VQGAN_0."""
    for name, keys in typed.items():
        parts = list(keys) if isinstance(keys, Mapping) else []
        if parts and all(part[:1].isdigit() and isinstance(keys[part], Mapping) for part in parts):
            yield from ((f"{name}.{part}", keys[part]) for part in parts)
        else:
            yield name, keys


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
    method, preset = expand_name(str(own.get("method") or name))
    if "+" in method:
        problem = 'is a chain. Give each method a condition, the later with after = "the first".'
        raise BadKey(f"{name}.method", problem)
    if "method" not in own and method not in METHODS.parts:
        known = {field for each in METHODS.parts.values() for field in each.model_fields}
        if set(keys) - known:  # A misspelled `method` would otherwise be blamed on the name.
            return own | keys
    try:
        settings = METHODS.get(method).model_validate(preset | own.get("settings", {}) | keys)
    except UserError as error:
        raise BadKey(f"{name}.method", str(error)) from None
    except ValidationError as error:
        key, problem = list_problems(error)[0]
        raise BadKey(f"{name}.{key}", problem) from None
    except TypeError:
        raise BadKey(f"{name}.settings", "should be a table.") from None
    if own.get("calibrate") is not None and not settings.dial:
        raise BadKey(f"{name}.calibrate", f"{method} has no strength to calibrate.")
    return own | {"method": method, "settings": settings.model_dump()}
