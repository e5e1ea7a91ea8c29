"""Which frequency channels a client sends, and in what order."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from protection.files import hash_values
from protection.schema import BadKey, Section

CHANNELS = 64  # of a plane, numbered 8 x row + column
BY_FREQUENCY = sorted(range(CHANNELS), key=lambda channel: sum(divmod(channel, 8)))
DUETFACE_CLIENT = (0, 1, 2, 3, 4, 5, 8, 9, 16, 24)
PPFR_FD_KEPT = 36

Rank = tuple[int, ...]  # the channels that one sample has, in its order


def split_numbers(typed: Any) -> Any:
    return typed.strip("[] ").replace(",", " ").split() if isinstance(typed, str) else typed


Channels = Annotated[list[Annotated[int, Field(ge=0, lt=CHANNELS)]], BeforeValidator(split_numbers)]


class Key(Section):
    """What a service shares with its clients. The letters are the paper's."""

    scheme: Literal["partialface", "vanilla", "ppfr-fd", "dctdp", "duetface"] = "partialface"
    sigma: int = Field(10, ge=0, le=CHANNELS - 1)  # how many channels are pruned
    pruned: Channels | None = None  # which; by default the lowest frequencies
    m: int = Field(6, ge=1, le=CHANNELS)  # subsets
    s: int | None = Field(None, ge=1, le=CHANNELS)  # channels in each; by default all that fit
    n: int = Field(6, ge=1, le=64)  # permutations
    secret: int = Field(0, ge=0, le=2**53)  # the seed of the subsets and permutations
    subset: int = Field(1, ge=1)  # the one that `vanilla` always sends
    epsilon: float = Field(4, ge=0.001, le=1000)  # of `dctdp`

    @model_validator(mode="after")
    def check_sizes(self) -> Self:
        if self.pruned is not None and sorted(set(self.pruned)) != sorted(self.pruned):
            raise BadKey("pruned", "names a channel twice.")
        if self.pruned is not None and len(self.pruned) != self.sigma:
            raise BadKey("pruned", f"has {len(self.pruned)} channels, but sigma is {self.sigma}.")
        left = CHANNELS - self.sigma
        if self.m * (self.s or 1) > left:
            raise BadKey("s" if self.s else "m", f"is too large: m x s may be at most {left}.")
        if self.scheme == "partialface" and self.n > math.factorial(self.size):
            raise BadKey("n", f"is more than the orders of {self.size} channels.")
        if self.subset > self.m:
            raise BadKey("subset", f"is too large. There are m = {self.m}.")
        return self

    @property
    def size(self) -> int:
        return self.s or (CHANNELS - self.sigma) // self.m

    def shuffle(self, values: list[int], draw: int) -> Rank:
        """Order by hashes, since a library's generator may change and orphan trained models."""
        return tuple(sorted(values, key=lambda value: hash_values(self.secret, draw, value)))

    def list_subsets(self) -> list[Rank]:
        if self.scheme == "duetface":
            return [tuple(c for c in range(CHANNELS) if c not in DUETFACE_CLIENT)]
        if self.scheme == "dctdp":
            return [tuple(range(1, CHANNELS))]
        if self.scheme == "ppfr-fd":
            return [tuple(sorted(BY_FREQUENCY[1 : 1 + PPFR_FD_KEPT]))]
        pruned = BY_FREQUENCY[: self.sigma] if self.pruned is None else self.pruned
        dealt = self.shuffle([c for c in range(CHANNELS) if c not in pruned], draw=-1)
        subsets = [tuple(sorted(dealt[n * self.size :][: self.size])) for n in range(self.m)]
        return [subsets[self.subset - 1]] if self.scheme == "vanilla" else subsets

    def list_ranks(self) -> list[Rank]:
        """Give every subset in every order: the paper's m x n candidates, subset by subset."""
        if self.scheme != "partialface":
            return self.list_subsets()
        orders, draw = {tuple(range(self.size)): None}, 0
        while len(orders) < self.n:
            orders[self.shuffle(list(range(self.size)), draw)], draw = None, draw + 1
        return [
            tuple(subset[n] for n in order) for subset in self.list_subsets() for order in orders
        ]

    def sends_like(self, other: "Key") -> bool:
        noise = self.scheme != "dctdp" or self.epsilon == other.epsilon
        return noise and (self.scheme, self.list_ranks()) == (other.scheme, other.list_ranks())
