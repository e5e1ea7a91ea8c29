"""A smooth warp and shading that make a face unlike its owner to a recognizer."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from protection.methods.base import Method

if TYPE_CHECKING:
    from protection.alignment import Edit
    from protection.engine import Batch


class Retouch(Method):
    steps: int = Field(24, ge=4, le=10_000)
    budget: float = Field(0.05, ge=0.001, le=0.5)
    rate: float = Field(0.5, ge=0.01, le=10)
    floor: float = Field(-0.35, ge=-1, le=0.5)

    def edit(self, batch: Batch) -> Edit:
        from protection import engine

        recipe = engine.Recipe(
            space=engine.WarpAndShade(batch),
            identity=engine.UnlikeOneself(batch, jitter=0.03, floor=self.floor),
            cost=engine.Budget(engine.SsimAndError(batch.crops), self.budget),
            steps=self.steps,
            rate=self.rate,
            options={"betas": (0.8, 0.99)},
            anneal=True,
        )
        return engine.optimize(batch, recipe)
