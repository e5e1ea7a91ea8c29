"""PartialFace and its baselines, whose aim is the opposite: to hide a face from people."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from pydantic import field_validator, model_validator

from protection.methods.base import Method
from protection.partialface.keys import Key
from protection.partialface.records import LEAST_SQUARES, NAME, name_weights, read_record
from protection.recognizers.card import Card
from protection.schema import BadKey
from protection.weights import Weights

if TYPE_CHECKING:
    from protection.alignment import Edit
    from protection.engine import Batch

CAUTION = (
    "PartialFace is not safe from someone who has its key: least squares recovers the face from the"
    ' channels. To test that, set attack = "least-squares".'
)


class PartialFace(Method, Key):
    uses_surrogates = False
    hides_from = "people"

    attack: str | None = None  # least squares or a trained attacker, whose recovered face is shown
    stretch: bool = False  # At their true amplitude, the channels show a flat gray.

    @field_validator("attack")
    @classmethod
    def check_attack(cls, typed: str | None) -> str | None:
        name = (typed or "none").lower()
        if name.replace("_", "-").replace(" ", "-") == LEAST_SQUARES:
            return LEAST_SQUARES
        if not NAME.fullmatch(name):
            raise ValueError(f"should be {LEAST_SQUARES}, or the name of a trained attacker.")
        return None if name == "none" else name

    @model_validator(mode="after")
    def check_scheme(self) -> Self:
        if self.attack == LEAST_SQUARES and self.scheme == "ppfr-fd":
            raise BadKey("attack", "has no candidates to try, since ppfr-fd mixes at random.")
        return self

    @property
    def weights(self) -> tuple[Weights, ...]:
        return (name_weights(self.attack),) if self.attack and self.attack != LEAST_SQUARES else ()

    @property
    def caution(self) -> str:
        return CAUTION if self.scheme in ("partialface", "vanilla") and not self.attack else ""

    def require_models(self) -> None:
        for weights in self.weights:
            read_record(weights.require(), attacker=True, key=self)

    def feeds(self, service: Card) -> bool:
        if not self.attack:
            read_record(service.weights.require(), attacker=False, key=self)
        return not self.attack

    def edit(self, batch: Batch) -> Edit:
        from protection.partialface.picturing import replace_faces

        return replace_faces(batch, self, self.attack, self.stretch)
