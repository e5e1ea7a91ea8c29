"""The one loop behind every optimizing method, and the parts that recipes combine."""

from protection.engine.batch import Batch
from protection.engine.controls import anonymize, blur, pixelate
from protection.engine.costs import Budget, Dssim
from protection.engine.identity import AwayFromOriginal, AwayWhenBlurredToo, TowardDecoy
from protection.engine.loop import Cost, Recipe, optimize
from protection.engine.optimizers import Adadelta, Adam, Optimizer
from protection.engine.perceptual import Lpips
from protection.engine.retouching import Naturalness, UnlikeOneself
from protection.engine.spaces import BoundedPixels, Latent, Pixels, WarpAndShade

__all__ = [
    "Adadelta",
    "Adam",
    "AwayFromOriginal",
    "AwayWhenBlurredToo",
    "Batch",
    "BoundedPixels",
    "Budget",
    "Cost",
    "Dssim",
    "Latent",
    "Lpips",
    "Naturalness",
    "Optimizer",
    "Pixels",
    "Recipe",
    "TowardDecoy",
    "UnlikeOneself",
    "WarpAndShade",
    "anonymize",
    "blur",
    "optimize",
    "pixelate",
]
