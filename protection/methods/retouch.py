"""A smooth warp and shading that make a face as unlike its owner as a stranger is."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from protection.errors import suggest
from protection.methods.base import Dial, Method

if TYPE_CHECKING:
    from protection.alignment import Edit
    from protection.engine import Batch

STRENGTHS = {"low": 0.6, "medium": 1.0, "high": 1.5}
BUDGET = 0.035  # of 1 - SSIM, at a strength of one
AIM = -0.14  # the cosine to the original at which a face needs no more, at a strength of one


class Retouch(Method):
    dial = Dial("strength", 0.1, 3)

    strength: float = Field(1.0, ge=0.05, le=5)
    steps: int = Field(28, ge=2, le=1000)

    @field_validator("strength", mode="before")
    @classmethod
    def read_strength(cls, typed: Any) -> Any:
        if not (isinstance(typed, str) and typed.strip().isalpha()):
            return typed
        if typed.strip().lower() not in STRENGTHS:
            raise ValueError(f"'{typed}' is not a number or a level. {suggest(typed, STRENGTHS)}")
        return STRENGTHS[typed.strip().lower()]

    def edit(self, batch: Batch) -> Edit:
        from protection import engine

        identity = engine.UnlikeOneself(batch, self.steps, AIM - 0.35 * math.log(self.strength))
        recipe = engine.Recipe(
            space=engine.WarpAndShade(batch),
            identity=identity,
            cost=engine.Naturalness(batch, BUDGET * self.strength, identity),
            optimizer=engine.Adam(momentum=0.5, memory=0.99),
            steps=self.steps,
            rate=1.5 * math.sqrt(self.strength),
            anneal=True,
        )
        return engine.optimize(batch, recipe)
