"""Gradient descent on an edit space: an identity loss plus a weighted visual cost.

A step keeps all its state in tensors and reads no value back, so CUDA can replay it as a graph.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from protection.alignment import Edit
from protection.engine.batch import Batch
from protection.engine.optimizers import Optimizer
from protection.progress import say

WARM_UP_STEPS = 2  # Libraries choose kernels and allocate in these, which a graph cannot record.
RECORDING = threading.Lock()  # A process can record one graph at a time, even with several GPUs.

Loss = Callable[[Tensor], Tensor]  # from edited crops to one value a face


class Space(Protocol):
    parameters: Tensor  # N x ..., a row for each face

    def make_edit(self) -> Edit: ...


@dataclass(frozen=True)
class Look:
    """What a step has found before it weighs the visual cost."""

    edit: Edit
    images: Tensor
    pull: Tensor  # the gradient of the identity loss on the images


class Cost:
    """A visual cost at a fixed weight. Subclasses steer the weight."""

    def __init__(self, measure: Loss, weight: float = 1) -> None:
        self.measure, self.weight = measure, weight

    def weigh(self, look: Look) -> Tensor:
        return self.weight * self.measure(look.images)

    def constrain(self, parameters: Tensor) -> None:
        """Runs after each update, and may change the parameters in place."""


@dataclass
class Recipe:
    space: Space
    identity: Loss
    cost: Cost
    optimizer: Optimizer
    steps: int
    rate: float
    anneal: bool = False  # lets the rate fall to zero over the second half


def optimize(batch: Batch, recipe: Recipe) -> Edit:
    parameters = recipe.space.parameters.requires_grad_()
    recipe.optimizer.start(parameters)

    def take_step() -> None:
        edit = recipe.space.make_edit()
        images = render(batch, edit)
        # Sums, not means: a face's gradient must not depend on the size of its batch.
        [pull] = torch.autograd.grad(recipe.identity(images).sum(), images)
        cost = recipe.cost.weigh(Look(edit, images, pull))
        [gradient] = torch.autograd.grad((images * pull).sum() + cost.sum(), parameters)
        with torch.no_grad():
            left = (2 - 2 * batch.step / recipe.steps).clamp(max=1) if recipe.anneal else 1
            parameters.sub_(recipe.rate * left * recipe.optimizer.direct(gradient, batch.step))
            recipe.cost.constrain(parameters)
            batch.step.add_(1)

    step = take_step
    for number in range(recipe.steps):
        if number == WARM_UP_STEPS:
            step = record(take_step, parameters.device)
        step()
        batch.advance(1 / recipe.steps)
    with torch.no_grad():
        return recipe.space.make_edit()


def record(step: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """On CUDA, give a function that launches all of a step's kernels at once."""
    if device.type != "cuda":
        return step
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)
    try:
        with RECORDING, torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            step()
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:  # A user's recognizer may read values back.
        say(f"Going on without a CUDA graph: {str(error).splitlines()[0]}")
        return step
    return graph.replay


def render(batch: Batch, edit: Edit) -> Tensor:
    """Show an edit on the crops, as `paste_edit` will on the photos."""
    images = batch.crops
    if edit.flow is not None:
        grid = batch.grid + edit.flow.permute(0, 2, 3, 1)
        images = functional.grid_sample(images, grid, align_corners=False)
    if edit.gain is not None:
        images = images * (1 + edit.gain)
    if edit.offset is not None:
        images = images + edit.offset
    return functional.hardtanh(images, -1e-6, 1 + 1e-6) * batch.inside
