"""LowKey (Cherepanova et al. 2021): pixel changes that hold up under a blur."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from protection.methods.base import Dial, Method
from protection.weights import LPIPS_BACKBONE, Weights

if TYPE_CHECKING:
    from protection.alignment import Edit
    from protection.engine import Batch


class LowKey(Method):
    dial = Dial("rate", 0.0001, 0.01)
    cpu_batch = 4

    steps: int = Field(50, ge=1, le=10_000)
    rate: float = Field(0.0025, ge=0.00001, le=0.1)  # each step's size, where white is 1
    lpips: float = Field(0.05, ge=0, le=100)  # its weight

    @property
    def weights(self) -> tuple[Weights, ...]:
        return (LPIPS_BACKBONE,)

    def edit(self, batch: Batch) -> Edit:
        from protection import engine

        recipe = engine.Recipe(
            space=engine.Pixels(batch, noise=0.005),
            identity=engine.AwayWhenBlurredToo(batch, taps=7, sigma=3),
            cost=engine.Cost(engine.Lpips(batch.crops, quick=True), self.lpips),
            optimizer=engine.Optimizer(),
            steps=self.steps,
            rate=self.rate,
        )
        return engine.optimize(batch, recipe)
