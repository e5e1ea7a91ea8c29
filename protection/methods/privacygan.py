"""PrivacyGAN: a generator redraws the face, close to the original in LPIPS and to a decoy."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from protection.errors import UserError
from protection.generators import GENERATORS, GeneratorCard
from protection.methods.base import Dial, Method
from protection.schema import BadKey
from protection.weights import LPIPS_BACKBONE, Weights

if TYPE_CHECKING:
    from protection.alignment import Edit
    from protection.engine import Batch

STANDARD = {"vqgan": (0.03, 1000), "stylegan": (0.03, 128)}  # the paper's K and steps


class PrivacyGan(Method):
    dial = Dial("k", 0.001, 0.5)
    cpu_batch = 2

    generator: str = Field("tiny", json_schema_extra={"enum": [*GENERATORS.built_in]})
    checkpoint: str | None = None  # a name in the models folder
    k: float = Field(0.04, ge=0.0001, le=100)
    steps: int = Field(128, ge=1, le=10_000)
    rate: float = Field(0.01, ge=0.0001, le=10)
    start: Literal["encoder", "random"] = "encoder"
    size: int = Field(128, ge=64, le=512, multiple_of=32)  # the crop's, as an autoencoder gets it

    @field_validator("generator")
    @classmethod
    def check_generator(cls, typed: str) -> str:
        try:
            GENERATORS.get(typed)
        except UserError as error:
            raise ValueError(str(error)) from None
        return typed.lower()

    @model_validator(mode="after")
    def check_checkpoint(self) -> Self:
        if self.checkpoint is not None and not re.fullmatch(r"\w[\w.-]{0,199}", self.checkpoint):
            raise BadKey("checkpoint", "should name a file or folder in the models folder.")
        if self.checkpoint and self.generator == "tiny":
            raise BadKey("checkpoint", "needs a `generator`: vqgan, vae or stylegan.")
        return self

    @property
    def card(self) -> GeneratorCard:
        return GENERATORS.get(self.generator).choose(self.checkpoint)

    @property
    def weights(self) -> tuple[Weights, ...]:
        return *self.card.weights, LPIPS_BACKBONE

    @property
    def uses_decoys(self) -> bool:
        return True

    @property
    def megabytes(self) -> int:
        return self.card.megabytes * max(1, self.size**2 // 128**2)

    def edit(self, batch: Batch) -> Edit:
        from protection import engine
        from protection.generators.base import load_generator

        generator = load_generator(self.card)
        recipe = engine.Recipe(
            space=engine.Latent(batch, generator, self.size, random_start=self.start == "random"),
            identity=engine.TowardDecoy(batch, weight=self.k),
            cost=engine.Cost(engine.Lpips(batch.crops, quick=True)),
            optimizer=engine.Adam(),
            steps=self.steps,
            rate=self.rate,
        )
        return engine.optimize(batch, recipe)


def read_preset(name: str) -> dict[str, Any] | None:
    """Give the settings of one of the paper's names, such as VQGAN or StyleGAN_0.02_500."""
    generator, *numbers = re.split(r"[_\s]+", name.strip().lower())
    if generator in STANDARD and not numbers:
        return dict(
            zip(("generator", "k", "steps"), (generator, *STANDARD[generator]), strict=True)
        )
    if generator not in GENERATORS.parts or len(numbers) != 2:
        return None
    if not all(re.fullmatch(r"[\d.]+", number) for number in numbers):
        return None
    k, steps = numbers[::-1] if "." in numbers[1] else numbers  # Its table 7 has VQGAN_128_0.04.
    return {"generator": generator, "k": k, "steps": steps}
