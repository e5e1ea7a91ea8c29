"""Controls, which hide a face from people as well as machines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from protection.methods.base import Method

if TYPE_CHECKING:
    from protection.alignment import Edit
    from protection.engine import Batch


class Blur(Method):
    uses_surrogates = False

    sigma: float = Field(6, ge=0.5, le=64)  # in pixels of the 128-pixel crop

    def edit(self, batch: Batch) -> Edit:
        from protection import engine

        return engine.blur(batch, self.sigma)


class Pixelate(Method):
    uses_surrogates = False

    cells: int = Field(10, ge=1, le=64)  # across the crop

    def edit(self, batch: Batch) -> Edit:
        from protection import engine

        return engine.pixelate(batch, self.cells)
