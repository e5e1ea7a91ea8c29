"""What a condition is for, which decides how its results read."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Aim:
    """A condition that should hide the face from people."""

    service: str | None = None  # the recognizer that should still know it
    scheme: str | None = None  # of frequency channels
    attack: str | None = None  # by which its faces were recovered from those

    @property
    def sends_channels(self) -> bool:
        return bool(self.scheme) and not self.attack


Aims = Mapping[str, Aim]  # Any other condition should hide the face from machines.
