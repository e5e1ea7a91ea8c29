"""Visual costs: how far edited crops look from their originals, one value a face."""

import torch
from torch import Tensor

from protection.engine.batch import Batch, gaussian_matrix
from protection.engine.loop import Cost, Look, Loss


class Ssim:
    """scikit-image's SSIM with Gaussian weights (Wang et al. 2004), against fixed originals."""

    TAPS = 11
    SAMPLE = TAPS**2 / (TAPS**2 - 1)

    def __init__(self, originals: Tensor) -> None:
        self.originals = originals
        reach, side = self.TAPS // 2, originals.shape[-1]
        self.weights = gaussian_matrix(1.5, originals.device, reach)[reach : side - reach, :side]
        self.mean = self.smooth(originals)
        self.variance = self.smooth(originals**2) - self.mean**2

    def smooth(self, images: Tensor) -> Tensor:
        return self.weights @ images @ self.weights.T

    def __call__(self, images: Tensor) -> Tensor:
        mean = self.smooth(images)
        square, product = mean * mean, mean * self.mean
        variances = self.smooth(images * images) - square + self.variance
        covariance = self.smooth(images * self.originals) - product
        light = (2 * product + 0.01**2) / (square + (self.mean**2 + 0.01**2))
        structure = (2 * self.SAMPLE * covariance + 0.03**2) / (self.SAMPLE * variances + 0.03**2)
        return (light * structure).mean(dim=(1, 2, 3))


class Dssim(Ssim):
    def __call__(self, images: Tensor) -> Tensor:
        return (1 - super().__call__(images)) / 2


class Budget(Cost):
    """Weights a cost by a multiplier for each face, which adapts to hold it at a budget."""

    def __init__(self, batch: Batch, measure: Loss, budget: float) -> None:
        self.measure, self.budget = measure, budget
        self.multiplier = batch.crops.new_full([len(batch.crops)], 0.3 / budget)

    def weigh(self, look: Look) -> Tensor:
        cost = self.measure(look.images)
        weighted = self.multiplier.clone() * cost
        excess = (cost.detach() / self.budget - 1).clamp(-0.5, 1)
        # The bounds keep it from running away while the cost stays on one side of the budget.
        self.multiplier.mul_(torch.exp(excess / 2)).clamp_(1e-2, 1e4)
        return weighted
