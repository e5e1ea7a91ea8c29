"""LPIPS on VGG16 (Zhang et al. 2018)."""

import contextlib
import warnings
from importlib.resources import files
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor

from protection.convolution import channels_last
from protection.device import mixed_precision, once_per_device
from protection.networks import freeze
from protection.weights import LPIPS_BACKBONE


class Lpips:
    """The distance from fixed originals, whose features are computed once."""

    def __init__(self, originals: Tensor, quick: bool = False) -> None:
        self.model, self.precision = (
            load_lpips(),
            mixed_precision if quick else contextlib.nullcontext,
        )
        self.originals = self.extract(originals)

    def extract(self, images: Tensor) -> list[Tensor]:
        """Give each layer's unit features, N x H x W x C."""
        with self.precision():
            layers = self.model.net(channels_last(self.model.scaling_layer(images * 2 - 1)))
        # The small term keeps the gradient finite where a whole feature vector is zero.
        layers = [layer.permute(0, 2, 3, 1) for layer in layers]
        return [x * ((x * x).sum(dim=-1, keepdim=True) + 1e-12).rsqrt() for x in layers]

    def __call__(self, images: Tensor) -> Tensor:
        distances = []
        layers = zip(self.model.lins, self.extract(images), self.originals, strict=True)
        for lin, features, original in layers:
            change = features - original
            weights = lin.model[-1].weight.flatten() / change.shape[1:3].numel()
            distances.append(((change * change).sum(dim=(1, 2)) * weights).sum(dim=1))
        return torch.stack(distances).sum(dim=0)


@once_per_device
def load_lpips() -> Any:
    import lpips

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
