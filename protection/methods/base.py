from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from protection.recognizers.card import Card
from protection.schema import Section
from protection.weights import Weights

if TYPE_CHECKING:
    from protection.alignment import Edit
    from protection.engine import Batch


class Dial(NamedTuple):
    """The setting that `calibrate` turns, and the range that it searches."""

    setting: str
    weakest: float
    strongest: float


class Method(Section):
    """A method's fields are its settings. `edit` imports the engine, so that this file need not."""

    uses_surrogates: ClassVar[bool] = True
    hides_from: ClassVar[str] = "machines"  # or "people"
    dial: ClassVar[Dial | None] = None
    revision: ClassVar[int] = 1  # Raise it when results change, or studies reuse stale photos.
    cpu_batch: ClassVar[int] = 8  # faces at once; more than fit the cache is slower

    @property
    def weights(self) -> tuple[Weights, ...]:
        """Those that it needs besides the surrogates'."""
        return ()

    @property
    def uses_decoys(self) -> bool:
        return False

    @property
    def megabytes(self) -> int:
        """Roughly the GPU memory that a face takes."""
        return 100

    @property
    def caution(self) -> str:
        """What must be said wherever this method's output is presented."""
        return ""

    def require_models(self) -> None:
        for weights in self.weights:
            weights.require()

    def feeds(self, service: Card) -> bool:
        """Say whether a service gets this method's own data, and not the photo that is written."""
        return False

    @abstractmethod
    def edit(self, batch: Batch) -> Edit:
        """Decide how to change each face of the batch."""
