"""Controls, which hide a face from people as well as machines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from protection.methods.base import Dial, Method

if TYPE_CHECKING:
    from protection.alignment import Edit
    from protection.engine import Batch


class Anonymize(Method):
    """Another person's face: the floor for identification."""

    uses_surrogates = False
    dial = Dial("blend", 0.1, 1)

    blend: float = Field(1, ge=0.05, le=1)  # the other face's share

    @property
    def uses_decoys(self) -> bool:
        return True

    def edit(self, batch: Batch) -> Edit:
        from protection import engine

        return engine.anonymize(batch, self.blend)


class Blur(Method):
    uses_surrogates = False
    dial = Dial("sigma", 0.5, 16)

    sigma: float = Field(6, ge=0.5, le=64)  # in pixels of the 128-pixel crop

    def edit(self, batch: Batch) -> Edit:
        from protection import engine

        return engine.blur(batch, self.sigma)


class Pixelate(Method):
    uses_surrogates = False
    dial = Dial("cells", 64, 4)

    cells: int = Field(10, ge=1, le=64)  # across the crop

    def edit(self, batch: Batch) -> Edit:
        from protection import engine

        return engine.pixelate(batch, self.cells)
