"""Random variants of a surrogate. What fools them all leans little on one network's quirks."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from protection.engine.batch import Batch
from protection.networks import replace_rectifiers
from protection.recognizers.runner import Recognizer

SOFTNESS = 0.35  # the width of a rectifier's corner, over the size of its layer's inputs
DISTURBANCE = 0.13  # the most by which a channel is scaled
POOL = 2**14  # random scales for each face, from which all layers and steps draw


class Variants:
    """At each step, every channel is scaled a little, and gradients pass nearly active units too.

    The ideas are those of ghost networks (Li et al. 2020) and of Wang et al. 2023, "Rethinking the
    backward propagation for adversarial transferability". Only ReLU and ReLU6 layers take part.
    """

    def __init__(self, batch: Batch, surrogate: Recognizer) -> None:
        self.batch, self.surrogate = batch, surrogate
        self.slopes: list[Tensor] = []  # for each rectifier, N x 1 x 1 x 1

        def measure(values: Tensor, top: float) -> Tensor:
            size = values.float().square().flatten(1).mean(dim=1).sqrt().clamp(min=1e-6)
            slope = (1 / (SOFTNESS * size)).to(values.dtype)
            self.slopes.append(slope.view(-1, *[1] * (values.ndim - 1)))
            return values.clamp(0, top)

        with replace_rectifiers(measure):
            self.originals = surrogate.embed(batch.crops, quick=True)
        self.pool = 1 + DISTURBANCE * (2 * batch.draw_uniform(POOL) - 1)
        self.places = torch.arange(2 * POOL, device=batch.crops.device)

    def embed(self, images: Tensor, views: Tensor) -> Tensor:
        # An odd stride visits every place in the pool, in another order at each step.
        order = (self.places * (2 * self.batch.step + 1) + 7919 * self.batch.step) % POOL
        pool, slopes, used = self.pool.index_select(1, order), iter(self.slopes), 0

        def rectify(values: Tensor, top: float) -> Tensor:
            nonlocal used
            slope, start = next(slopes), used % POOL
            used += values.shape[1]
            scales = pool[:, start : start + values.shape[1]].to(values.dtype)
            return SoftRectifier.apply(
                values, top, slope, scales.view(len(values), -1, *slope.shape[2:])
            )

        with replace_rectifiers(rectify):
            return self.surrogate.embed(images, views, quick=True)


class SoftRectifier(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, top: float, slope: Tensor, scales: Tensor) -> Tensor:
        ctx.save_for_backward(values, slope, scales)
        return values.clamp(0, top).mul_(scales)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        values, slope, scales = ctx.saved_tensors
        gate = functional.hardsigmoid(values * slope, inplace=True)
        return gate.mul_(gradient).mul_(scales), None, None, None
