"""The identity loss and the visual cost of `retouch`."""

import torch
from torch import Tensor
from torch.nn import functional

from protection.alignment import CROP
from protection.decoys import SHIPPED
from protection.engine.batch import Batch
from protection.engine.costs import Ssim
from protection.engine.loop import Cost, Look
from protection.engine.spaces import bicubic_matrix
from protection.engine.variants import Variants

JITTER = 0.04  # of the alignment's zoom, turn and shift
COARSE = 52  # Half of the views have only this many pixels a side.
SLACK = 0.2  # how far past the aim one surrogate may go, while another lags
ROUNDING = 0.08  # of the corner where it stops

# Weights beside 1 - SSIM, which barely sees any of these.
ERROR = 25  # a smooth change of light
SHADING = 5
CREASES = 45  # sharp edges in the shading
KINKS = 120  # sharp bends in the warp, which break eyebrows
ASYMMETRY = 15
FEATURES = 10  # any stretch or shade on the eyes and teeth

ADAPT_FROM_STEP = 6
LEAST, MOST = 0.4, 1.5  # a face's budget, over the usual one


class UnlikeOneself:
    """The cosine to the original, under another view and another variant at each step.

    Both are taken relative to the average face, so that the edit removes what is particular to
    this person. A surrogate that is well past `aim` stops pushing.
    """

    def __init__(self, batch: Batch, steps: int, aim: float) -> None:
        self.batch, self.aim, device = batch, aim, batch.crops.device
        self.cosine = batch.crops.new_ones(len(batch.crops))  # the latest, averaged over surrogates
        self.variants = [Variants(batch, surrogate) for surrogate in batch.surrogates]
        self.bearings = []
        for variants in self.variants:
            mean = SHIPPED.embed_strangers(variants.surrogate).mean(dim=0)
            mirrored = variants.surrogate.embed(batch.crops.flip(-1), quick=True)
            both = functional.normalize(variants.originals + mirrored)
            self.bearings.append((mean, functional.normalize(both - mean)))
        zoom, turn, x, y = ((batch.draw_uniform(steps, 4) * 2 - 1) * JITTER).permute(2, 1, 0)
        side = 1 - 2 * (torch.arange(steps, device=device)[:, None] % 2)  # Every other is mirrored.
        views = [side * (1 + zoom), -turn, x, side * turn, 1 + zoom, y]
        self.views = torch.stack(views, dim=-1).unflatten(-1, (2, 3))
        coarse = bicubic_matrix(COARSE, CROP, device) @ bicubic_matrix(CROP, COARSE, device)
        sharp = torch.eye(CROP, device=device)
        self.filters = torch.stack([sharp, sharp, coarse, coarse])

    def __call__(self, images: Tensor) -> Tensor:
        views, matrix = self.batch.for_step(self.views), self.batch.for_step(self.filters)
        images = matrix @ images @ matrix.T
        cosines = torch.stack(
            [
                (functional.normalize(variants.embed(images, views) - mean) * own).sum(dim=1)
                for variants, (mean, own) in zip(self.variants, self.bearings, strict=True)
            ],
            dim=1,
        )
        self.cosine.copy_(cosines.detach().mean(dim=1))
        half = (cosines - self.aim + SLACK) / 2
        return (half + (half * half + ROUNDING**2).sqrt()).mean(dim=1)  # max(0, 2 half), rounded


class Naturalness(Cost):
    """Holds each face's edit at a budget of 1 - SSIM, and spends that where it shows least.

    The budget shrinks once a face is as unlike itself as was aimed, and grows while it is not.
    A face that is the opposite of its owner would be found by searching for the least similar.
    """

    def __init__(self, batch: Batch, budget: float, identity: UnlikeOneself) -> None:
        self.batch, self.usual, self.identity = batch, budget, identity
        self.ssim = Ssim(batch.crops.mean(dim=1, keepdim=True))
        self.features = mark_features(batch)
        self.budget = batch.crops.new_full([len(batch.crops)], budget)
        self.multiplier, self.spent = torch.ones_like(self.budget), torch.ones_like(self.budget)

    def weigh(self, look: Look) -> Tensor:
        assert look.edit.flow is not None and look.edit.gain is not None
        gray = look.images.mean(dim=1, keepdim=True)
        spent = 1 - self.ssim(gray)
        cost = spent + ERROR * power(gray - self.ssim.originals)
        cost = cost + self.judge_fields(look.edit.flow * (CROP / 2), look.edit.gain)
        with torch.no_grad():
            # At this multiplier, scaling the edit gains as much as it costs: the cost is quadratic.
            gain = -(look.pull * (look.images - self.batch.crops)).sum(dim=(1, 2, 3))
            self.multiplier.lerp_((gain / (2 * cost + 1e-6)).clamp(0.1, 50), 0.5)
            self.multiplier.clamp_(max=torch.where(self.batch.step < 2, 3.0, 50.0))
            self.spent.copy_(spent.clamp(min=1e-6))
            excess = (self.identity.cosine - self.identity.aim) * (
                self.batch.step >= ADAPT_FROM_STEP
            )
            self.budget.mul_(torch.exp(0.6 * excess)).clamp_(LEAST * self.usual, MOST * self.usual)
        return self.multiplier * cost

    def judge_fields(self, flow: Tensor, gain: Tensor) -> Tensor:
        """`flow` is in pixels."""
        down, across = flow.diff(dim=2), flow.diff(dim=3)
        x, y = flow.split(1, dim=1)
        lopsided = (power(x + x.flip(-1)) + power(y - y.flip(-1))) / 800
        stretch = power(down * self.features[:, :, 1:]) + power(across * self.features[..., 1:])
        return (
            SHADING * power(gain)
            + CREASES * (power(gain.diff(dim=2)) + power(gain.diff(dim=3)))
            + KINKS * (power(down.diff(dim=2)) + power(across.diff(dim=3)))
            + ASYMMETRY * (power(gain - gain.flip(-1)) + lopsided)
            + FEATURES * (2 * stretch + 10 * power(gain * self.features))
        )

    def constrain(self, parameters: Tensor) -> None:
        scale = (self.budget / self.spent).sqrt().clamp(0.7, 1.5) ** 0.7
        parameters.mul_(torch.where(self.batch.step < 2, 1, scale)[:, None])


def power(field: Tensor) -> Tensor:
    return (field * field).sum(dim=(1, 2, 3)) / field.shape[1:].numel()


def mark_features(batch: Batch) -> Tensor:
    """N x 1 x 128 x 128: near one on the eyes and the teeth."""
    left, right, _, *corners = batch.landmarks.unbind(dim=1)
    pixels = (batch.grid + 1) * (CROP / 2) - 0.5
    spots = []
    for center, width in (left, 6), (right, 6), ((corners[0] + corners[1]) / 2, 11):
        x, y = (pixels - center[:, None, None]).unbind(dim=-1)
        spots.append(torch.exp(-((x / width) ** 2 + (y / 3.5) ** 2).clamp(max=60) / 4))
    return torch.stack(spots, dim=1).amax(dim=1, keepdim=True)
