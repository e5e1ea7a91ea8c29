"""Gradient descent on an edit space: an identity loss plus a weighted visual cost."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import torch
from torch import Tensor
from torch.nn import functional

from protection.alignment import CROP, Edit
from protection.engine.batch import Batch

Loss = Callable[[Tensor], Tensor]  # from edited crops to one value a face
OPTIMIZERS = {"adam": torch.optim.Adam, "adadelta": torch.optim.Adadelta}


class Space(Protocol):
    parameters: list[Tensor]

    def make_edit(self) -> Edit: ...


@dataclass
class Recipe:
    space: Space
    identity: Loss
    cost: Loss
    steps: int
    rate: float
    optimizer: Literal["adam", "adadelta"] = "adam"
    options: dict[str, Any] = field(default_factory=dict)  # the optimizer's own
    anneal: bool = False  # lets the rate fall to zero over the second half


def optimize(batch: Batch, recipe: Recipe) -> Edit:
    optimizer = OPTIMIZERS[recipe.optimizer](recipe.space.parameters, recipe.rate, **recipe.options)
    for step in range(recipe.steps):
        if recipe.anneal:
            optimizer.param_groups[0]["lr"] = recipe.rate * min(1, 2 * (1 - step / recipe.steps))
        edited = render(batch, recipe.space.make_edit())
        optimizer.zero_grad()
        # A sum, not a mean: a face's gradient must not depend on the size of its batch.
        (recipe.identity(edited) + recipe.cost(edited)).sum().backward()
        optimizer.step()
        batch.advance(1 / recipe.steps)
    with torch.no_grad():
        return recipe.space.make_edit()


def render(batch: Batch, edit: Edit) -> Tensor:
    """Show an edit on the crops, as `paste_edit` will on the photos."""
    images = batch.crops
    if edit.flow is not None:
        same = torch.eye(2, 3, device=images.device)[None]
        grid = functional.affine_grid(same, [1, 3, CROP, CROP], align_corners=False)
        grid = grid + edit.flow.permute(0, 2, 3, 1)
        images = functional.grid_sample(images, grid, align_corners=False)
    if edit.gain is not None:
        images = images * (1 + edit.gain)
    if edit.offset is not None:
        images = images + edit.offset
    return images.clamp(0, 1) * batch.inside
