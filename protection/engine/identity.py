"""Identity losses: lower when the surrogates no longer see the same person."""

import torch
from torch import Tensor
from torch.nn import functional

from protection.engine.batch import Batch

FARTHEST_SHARE = 0.1


def embed_all(batch: Batch, images: Tensor, views: Tensor | None = None) -> list[Tensor]:
    return [surrogate.embed(images, views) for surrogate in batch.surrogates]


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


class UnlikeOneself:
    """The cosine to the original, under a slightly different alignment at each step.

    Both are taken relative to the average face, so that the edit removes what is particular to
    this person. It stops pushing at `floor`: a face that is the opposite of its owner is found
    by searching for the least similar.
    """

    def __init__(self, batch: Batch, jitter: float, floor: float) -> None:
        self.batch, self.jitter, self.floor = batch, jitter, floor
        self.means = [batch.decoys.embed_average(surrogate) for surrogate in batch.surrogates]
        plain, flipped = embed_all(batch, batch.crops), embed_all(batch, batch.crops.flip(-1))
        self.originals = [
            functional.normalize(a + b) - mean
            for a, b, mean in zip(plain, flipped, self.means, strict=True)
        ]

    def __call__(self, images: Tensor) -> Tensor:
        zoom, turn, x, y = ((self.batch.draw_uniform(4) * 2 - 1) * self.jitter).T
        views = torch.stack([1 + zoom, -turn, x, turn, 1 + zoom, y], dim=1).view(-1, 2, 3)
        seen = embed_all(self.batch, images, views)
        cosines = [
            functional.cosine_similarity(values - mean, original)
            for values, mean, original in zip(seen, self.means, self.originals, strict=True)
        ]
        return torch.stack(cosines).clamp(min=self.floor).mean(dim=0)
