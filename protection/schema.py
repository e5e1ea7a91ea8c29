"""Settings that people type, and messages that name the key, the problem and the fix."""

from collections.abc import Mapping
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from protection.errors import UserError, suggest

BOUNDS = {
    "greater_than_equal": "is too small. The nearest valid value is {ge}.",
    "less_than_equal": "is too large. The nearest valid value is {le}.",
    "greater_than": "is too small. It must be more than {gt}.",
    "less_than": "is too large. It must be less than {lt}.",
}


class BadKey(ValueError):
    """Raised in a validator, to blame a key below the section being checked."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


class Section(BaseModel):
    """A table of settings. Keys and fixed choices may be typed in any letter case."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def check_keys(cls, typed: Any) -> Any:
        if not isinstance(typed, Mapping):
            return typed
        clean = {}
        for key, value in lower_keys(typed).items():
            if key not in cls.model_fields:
                hint = suggest(key, cls.model_fields) if cls.model_fields else "There are none."
                raise BadKey(key, f"is not a known key. {hint}")
            annotation = cls.model_fields[key].annotation
            if get_origin(annotation) is Literal:
                value = str(value).strip().lower()
                if value not in get_args(annotation):
                    hint = suggest(value, get_args(annotation))
                    raise BadKey(key, f"'{value}' is not valid. {hint}")
            clean[key] = value
        return clean

    @classmethod
    def parse(cls, typed: Mapping[str, Any], source: str) -> Self:
        try:
            return cls.model_validate(typed)
        except ValidationError as error:
            lines = [f"{source}: {key}: {problem}" for key, problem in list_problems(error)]
            raise UserError("\n".join(lines)) from None


def lower_keys(typed: Mapping[str, Any]) -> dict[str, Any]:
    clean = {}
    for key, value in typed.items():
        name = key.strip().lower().replace("-", "_").replace(" ", "_")
        if name in clean:
            raise BadKey(key, "is given twice.")
        clean[name] = value
    return clean


def list_problems(error: ValidationError) -> list[tuple[str, str]]:
    """Give each problem as a dotted key and a sentence."""
    return [describe(details) for details in error.errors()]


def describe(details: ErrorDetails) -> tuple[str, str]:
    path = [str(part + 1 if isinstance(part, int) else part) for part in details["loc"]]
    context, kind, value = details.get("ctx", {}), details["type"], details["input"]
    if isinstance(context.get("error"), BadKey):
        path.append(context["error"].key)
    if kind == "value_error":
        problem = str(context["error"])
    elif kind == "missing":
        problem = "is missing."
    elif kind in BOUNDS:
        problem = f"{value} {BOUNDS[kind].format(**context)}"
    elif kind in ("model_type", "dict_type"):
        problem = f"should be a table that starts with the line [{'.'.join(path)}]."
    else:
        problem = f"{details['msg'].replace('Input should', 'should')}, not {value!r:.60}."
    return ".".join(path), problem
