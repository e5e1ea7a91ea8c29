"""Identity losses: lower when the surrogates no longer see the same person."""

import torch
from torch import Tensor

from protection.engine.batch import Batch, gaussian_matrix

FARTHEST_SHARE = 0.1


def embed_all(batch: Batch, images: Tensor) -> list[Tensor]:
    return [surrogate.embed(images, quick=True) for surrogate in batch.surrogates]


def add_distances(first: list[Tensor], second: list[Tensor]) -> Tensor:
    return torch.stack([(a - b).norm(dim=-1) for a, b in zip(first, second, strict=True)]).sum(0)


class TowardDecoy:
    """The distance to a decoy, who is drawn among the tenth farthest from the original."""

    def __init__(self, batch: Batch, weight: float = 1) -> None:
        self.batch, self.weight = batch, weight
        decoys = [batch.decoys.embed_strangers(surrogate) for surrogate in batch.surrogates]
        originals = [values[:, None] for values in embed_all(batch, batch.crops)]
        count = max(1, int(len(decoys[0]) * FARTHEST_SHARE))
        farthest = add_distances(originals, decoys).topk(count).indices
        chosen = farthest.gather(1, (batch.draw_uniform(1) * count).long())[:, 0]
        self.targets = [values[chosen] for values in decoys]

    def __call__(self, images: Tensor) -> Tensor:
        return self.weight * add_distances(embed_all(self.batch, images), self.targets)


class AwayFromOriginal:
    """Minus the distance from the original."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.originals = embed_all(batch, batch.crops)

    def __call__(self, images: Tensor) -> Tensor:
        return -add_distances(embed_all(self.batch, images), self.originals)


class AwayWhenBlurredToo(AwayFromOriginal):
    """The same, averaged over the surrogates, a plain view and a blurred one."""

    def __init__(self, batch: Batch, taps: int, sigma: float) -> None:
        super().__init__(batch)
        self.blur = gaussian_matrix(sigma, batch.crops.device, taps // 2)

    def __call__(self, images: Tensor) -> Tensor:
        both = super().__call__(images) + super().__call__(self.blur @ images @ self.blur.T)
        return both / (2 * len(self.batch.surrogates))
