import pkgutil
from abc import ABC, abstractmethod

from torch import Tensor

from protection.device import once_per_device
from protection.errors import UserError
from protection.generators import GeneratorCard


class Generator(ABC):
    """Images are square face crops, N x 3 x H x W, RGB in [0, 1]."""

    @abstractmethod
    def encode(self, images: Tensor) -> Tensor:
        """Give the latents to start from."""

    @abstractmethod
    def decode(self, latent: Tensor) -> Tensor: ...

    def map_noise(self, noise: Tensor) -> Tensor:
        """Turn standard normal noise, shaped like latents, into random latents."""
        return noise


def load_generator(card: GeneratorCard) -> Generator:
    return load_files(card, *(weights.fingerprint() for weights in card.weights))


@once_per_device
def load_files(card: GeneratorCard, *fingerprints: str) -> Generator:
    """The fingerprints are there to key the cache, so that a replaced file is loaded again."""
    paths = [weights.require() for weights in card.weights]
    try:
        return pkgutil.resolve_name(card.loader)(*paths)
    except UserError:
        raise
    except Exception as error:  # Each file format fails in its own way.
        kind = card.loader.rpartition(":")[2]
        raise UserError(f"{paths[-1]} does not load as a {kind}: {error!r:.200}") from error
