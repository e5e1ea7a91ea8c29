from pathlib import Path

import frbench
import torch
from torch import Tensor, nn
from torch.nn import functional

from protection.errors import UserError
from protection.recognizers.frbench_cards import keep_to_models_folder, list_files


class FrbenchModel(nn.Module):
    """One of frbench's networks, on aligned RGB in [0, 1].

    Its own pipeline is left out: that detects faces again, and averages in the mirror image.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        key = next(key for key, file in list_files().items() if file == path)
        with keep_to_models_folder():
            pipeline = frbench.FR(*key.rsplit("_", 2), eager_load=True)
        settings = pipeline.preprocessor
        if not torch.allclose(settings.template, frbench.arcface_template(settings.size), atol=0.5):
            raise UserError(f"frbench's {key} wants another alignment than the usual one.")
        self.backbone, self.size, self.bgr = (
            pipeline.backbone,
            settings.size,
            settings.channel == "bgr",
        )
        self.mean, self.deviation = nn.Buffer(settings.mean), nn.Buffer(settings.std)

    def forward(self, images: Tensor) -> Tensor:
        images = functional.interpolate(images, self.size, mode="bilinear")
        images = ((images.flip(1) if self.bgr else images) - self.mean) / self.deviation
        return self.backbone(images.contiguous())
