"""Visual costs: how far edited crops look from their originals, one value a face."""

import functools
import warnings
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import lpips
import torch
from safetensors import safe_open
from torch import Tensor

from protection.alignment import CROP
from protection.device import channels_last, freeze
from protection.weights import LPIPS_BACKBONE


class Ssim:
    """scikit-image's SSIM with Gaussian weights (Wang et al. 2004), against fixed originals."""

    TAPS = 11
    SAMPLE = TAPS**2 / (TAPS**2 - 1)

    def __init__(self, originals: Tensor) -> None:
        self.originals = originals
        centers = torch.arange(self.TAPS // 2, CROP - self.TAPS // 2, device=originals.device)
        offsets = torch.arange(CROP, device=originals.device) - centers[:, None]
        weights = torch.exp(-(offsets**2) / (2 * 1.5**2)) * (offsets.abs() <= self.TAPS // 2)
        self.weights = weights / weights.sum(dim=1, keepdim=True)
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


class SsimAndError(Ssim):
    """1 - SSIM, plus the squared error, since SSIM barely sees a smooth change of light."""

    def __call__(self, images: Tensor) -> Tensor:
        error = (images - self.originals).square().mean(dim=(1, 2, 3))
        return 1 - super().__call__(images) + 25 * error


class Lpips:
    """LPIPS on VGG16 (Zhang et al. 2018). The originals' features are computed once."""

    def __init__(self, originals: Tensor) -> None:
        self.model = load_lpips()
        self.originals = self.extract(originals)

    def extract(self, images: Tensor) -> list[Tensor]:
        layers = self.model.net(channels_last(self.model.scaling_layer(images * 2 - 1)))
        # The small term keeps the gradient finite where a whole feature vector is zero.
        return [x * (x.square().sum(dim=1, keepdim=True) + 1e-12).rsqrt() for x in layers]

    def __call__(self, images: Tensor) -> Tensor:
        layers = zip(self.model.lins, self.extract(images), self.originals, strict=True)
        return torch.stack([lin((a - b).square()).mean(dim=(1, 2, 3)) for lin, a, b in layers]).sum(
            0
        )


@functools.cache
def load_lpips() -> Any:
    # On the meta device, no time goes into filling VGG's unused classifier with noise.
    with warnings.catch_warnings(action="ignore"), torch.device("meta"):
        model = lpips.LPIPS(net="vgg", pretrained=False, pnet_rand=True, verbose=False)
    model.scaling_layer = lpips.ScalingLayer()
    with (files("lpips") / "weights/v0.1/vgg.pth").open("rb") as file:
        state = torch.load(file, map_location="cpu", weights_only=True)
    with safe_open(LPIPS_BACKBONE.require(), "pt") as backbone:
        for key in model.net.state_dict():
            state[f"net.{key}"] = backbone.get_tensor(f"features.{key.partition('.')[2]}")
    model.load_state_dict(state, strict=False, assign=True)
    return freeze(model)


class Budget:
    """Weights a cost by a multiplier for each face, which adapts to hold it at a budget."""

    def __init__(self, cost: Callable[[Tensor], Tensor], budget: float) -> None:
        self.cost, self.budget = cost, budget
        self.multiplier: Tensor | float = 0.3 / budget

    def __call__(self, images: Tensor) -> Tensor:
        cost = self.cost(images)
        weighted = self.multiplier * cost
        excess = (cost.detach() / self.budget - 1).clamp(-0.5, 1)
        # The bounds keep it from running away while the cost stays on one side of the budget.
        self.multiplier = (self.multiplier * torch.exp(excess / 2)).clamp(1e-2, 1e4)
        return weighted
