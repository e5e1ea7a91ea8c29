"""The one loop behind every optimizing method, and the parts that recipes combine."""

from protection.engine.batch import Batch
from protection.engine.controls import blur, pixelate
from protection.engine.costs import Budget, Dssim, Lpips, SsimAndError
from protection.engine.identity import AwayFromOriginal, TowardDecoy, UnlikeOneself
from protection.engine.loop import Recipe, optimize
from protection.engine.spaces import Latent, Pixels, WarpAndShade
from protection.engine.tiny import load_tiny

__all__ = [
    "AwayFromOriginal",
    "Batch",
    "Budget",
    "Dssim",
    "Latent",
    "Lpips",
    "Pixels",
    "Recipe",
    "SsimAndError",
    "TowardDecoy",
    "UnlikeOneself",
    "WarpAndShade",
    "blur",
    "load_tiny",
    "optimize",
    "pixelate",
]
