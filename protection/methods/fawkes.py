"""Fawkes (Shan et al. 2020): a faint cloak of pixel noise."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from protection.methods.base import Dial, Method

if TYPE_CHECKING:
    from protection.alignment import Edit
    from protection.engine import Batch

MODES = {"low": (0.004, 40), "mid": (0.012, 75), "high": (0.017, 150)}  # DSSIM limit, steps


class Fawkes(Method):
    dial = Dial("dssim", 0.0005, 0.08)

    mode: Literal["low", "mid", "high"] = "high"
    targeted: bool = False  # toward a decoy as in the paper, or away as in version 1.0
    limit: float = Field(15, ge=0.1, le=255)  # the most that a pixel changes, of 255
    dssim: float | None = Field(None, ge=0.0001, le=0.5)  # These two override the mode's.
    steps: int | None = Field(None, ge=1, le=10_000)

    @property
    def uses_decoys(self) -> bool:
        return self.targeted

    def edit(self, batch: Batch) -> Edit:
        from protection import engine

        dssim, steps = MODES[self.mode]
        recipe = engine.Recipe(
            space=engine.BoundedPixels(batch, limit=self.limit / 255),
            identity=engine.TowardDecoy(batch) if self.targeted else engine.AwayFromOriginal(batch),
            cost=engine.Budget(batch, engine.Dssim(batch.crops), self.dssim or dssim),
            optimizer=engine.Adadelta(),
            steps=self.steps or steps,
            rate=2,
            anneal=True,
        )
        return engine.optimize(batch, recipe)
