"""A form's controls, made from the fields of the study's schema."""

from contextlib import suppress
from dataclasses import dataclass, field
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from django.http import QueryDict
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from studies.console.wording import describe_key
from studies.spec.fields import Markdown

Key = tuple[str | int, ...]
KINDS: dict[Any, str] = {bool: "flag", int: "number", float: "number", str: "text"}


def name_key(key: Key) -> str:
    """Spell a key as the schema's errors do."""
    return ".".join(str(part + 1) if isinstance(part, int) else part for part in key)


def look_up(typed: Any, key: Key) -> Any:
    for part in key:
        try:
            typed = typed[part]
        except (LookupError, TypeError):
            return None
    return typed


def put(typed: dict[str, Any], key: Key, value: Any) -> None:
    """Set a value, or remove it if it is None."""
    table = look_up(typed, key[:-1])
    if isinstance(table, dict):
        table[key[-1]] = value
        if value is None:
            del table[key[-1]]
    elif value is not None and isinstance(key[-2], str):
        put(typed, key[:-1], {key[-1]: value})


@dataclass
class Control:
    key: Key
    kind: str  # flag, number, text, prose, lines, select or checks
    label: str
    help: str = ""
    value: Any = None
    default: Any = None
    options: dict[str, str] = field(default_factory=dict)
    name: str = ""  # in the page, where a condition's own name would not be safe
    frozen: bool = False
    error: str = ""

    @property
    def shown(self) -> Any:
        value = self.default if self.value is None else self.value
        if self.kind in ("checks", "lines"):
            return [*map(str, value)] if isinstance(value, list) else []
        if self.kind == "flag":
            return bool(value)
        value = value if self.kind == "select" else self.value
        return "" if value is None else str(value)

    @property
    def choices(self) -> list[tuple[str, str, bool]]:
        """A value that is not on offer is listed too, so that it is not changed unseen."""
        chosen = self.shown if self.kind == "checks" else [self.shown]
        options = {value: value or "Choose one" for value in chosen if value not in self.options}
        return [(key, label, key in chosen) for key, label in (options | self.options).items()]

    def read(self, sent: QueryDict) -> Any:
        text = sent.get(self.name, "").replace("\r\n", "\n").strip()
        value: Any = text or None
        if self.kind == "flag":
            value = bool(text)
        elif self.kind == "checks":
            ticked = sent.getlist(self.name)
            value = self.value if set(ticked) == set(self.shown) else ticked or None
        elif self.kind == "lines":
            value = [line.strip() for line in text.split("\n") if line.strip()] or None
        elif self.kind == "number":
            for convert in float, int:  # What is no number is left for the schema to refuse.
                with suppress(ValueError):
                    value = convert(text)
        return None if value == self.default and self.value is None else value


def unwrap(annotation: Any) -> Any:
    """Take `X | None` and `Annotated[X, ...]` for X."""
    parts = [part for part in get_args(annotation) if part is not NoneType]
    optional = get_origin(annotation) in (Union, UnionType) and len(parts) == 1
    return unwrap(parts[0]) if optional or get_origin(annotation) is Annotated else annotation


def make_control(key: Key, info: FieldInfo, typed: dict[str, Any]) -> Control | None:
    """A field that is too intricate for a control has none. It can be set in the TOML."""
    plain, options = unwrap(info.annotation), {}
    default = None if info.is_required() else info.get_default(call_default_factory=True)
    extra = info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}
    values: Any = get_args(plain) if get_origin(plain) is Literal else extra.get("enum")
    if values:
        kind = "select"
        options = {"": "Default"} if default is None else {}
        options |= {str(value): str(value) for value in values}
    elif {*map(unwrap, get_args(plain))} - {NoneType} == {float, str}:
        kind = "number"  # or a word, which is passed on as it is
    elif get_origin(plain) is list and unwrap(get_args(plain)[0]) is str:
        kind = "lines"
    elif Markdown in (info.rebuild_annotation(), *get_args(info.annotation)):
        kind = "prose"
    elif plain in KINDS and not (plain is bool and default is None):
        kind = KINDS[plain]
    else:
        return None
    label, hint = describe_key(key)
    return Control(
        key, kind, label, hint or info.description or "", look_up(typed, key), default, options
    )


def make_controls(key: Key, model: type[BaseModel], typed: dict[str, Any]) -> dict[str, Control]:
    controls = (
        make_control((*key, name), info, typed) for name, info in model.model_fields.items()
    )
    return {str(control.key[-1]): control for control in controls if control}
