"""PrivacyGAN: a generator redraws the face, close to the original in LPIPS and to a decoy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from protection.methods.base import Method
from protection.weights import LPIPS_BACKBONE, TINY_DECODER, TINY_ENCODER

if TYPE_CHECKING:
    from protection.alignment import Edit
    from protection.engine import Batch


class PrivacyGan(Method):
    weights = (TINY_ENCODER, TINY_DECODER, LPIPS_BACKBONE)
    cpu_batch = 2

    generator: Literal["tiny"] = "tiny"
    k: float = Field(0.04, ge=0.0001, le=100)
    steps: int = Field(128, ge=1, le=10_000)
    rate: float = Field(0.01, ge=0.0001, le=10)
    start: Literal["encoder", "random"] = "encoder"

    def edit(self, batch: Batch) -> Edit:
        from protection import engine

        recipe = engine.Recipe(
            space=engine.Latent(batch, engine.load_tiny(), random_start=self.start == "random"),
            identity=engine.TowardDecoy(batch, weight=self.k),
            cost=engine.Lpips(batch.crops),
            steps=self.steps,
            rate=self.rate,
        )
        return engine.optimize(batch, recipe)
