"""Named parts that other packages can add to, through entry points."""

from functools import cached_property
from importlib.metadata import entry_points
from typing import Generic, TypeVar

from protection.errors import UserError, suggest

Part = TypeVar("Part")


class Registry(Generic[Part]):
    def __init__(self, role: str, built_in: dict[str, Part]) -> None:
        self.role = role
        self.built_in = built_in

    @cached_property
    def added(self) -> dict[str, Part]:
        return {e.name.lower(): e.load() for e in entry_points(group=f"facestudy.{self.role}s")}

    @property
    def parts(self) -> dict[str, Part]:
        return self.added | self.built_in

    def get(self, name: str) -> Part:
        key = name.strip().lower()
        if key not in self.parts:
            raise UserError(f"'{name}' is not a known {self.role}. {suggest(key, self.parts)}")
        return self.parts[key]
