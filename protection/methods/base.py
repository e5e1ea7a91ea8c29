from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from protection.schema import Section
from protection.weights import Weights

if TYPE_CHECKING:
    from protection.alignment import Edit
    from protection.engine import Batch


class Method(Section):
    """A method's fields are its settings. `edit` imports the engine, so that this file need not."""

    uses_surrogates: ClassVar[bool] = True
    weights: ClassVar[tuple[Weights, ...]] = ()  # those it needs besides the surrogates'
    cpu_batch: ClassVar[int] = 8  # faces at once; more than fit the cache is slower

    @abstractmethod
    def edit(self, batch: Batch) -> Edit:
        """Decide how to change each face of the batch."""
