"""Running a recognizer's card on face crops."""

import contextlib
import pkgutil

import torch
from torch import Tensor, nn
from torch.nn import functional

from protection.alignment import CROP
from protection.convolution import channels_last
from protection.device import choose_device, mixed_precision, once_per_device
from protection.errors import UserError
from protection.networks import freeze, open_rectifiers
from protection.recognizers.card import Card
from protection.weights import OwnWeights, Weights


class Recognizer:
    def __init__(self, card: Card, network: nn.Module) -> None:
        self.card, self.network, device = card, network, choose_device()
        x, y, width, height = (value / CROP for value in card.box)
        box = torch.tensor([[[width, 0, 2 * x + width - 1], [0, height, 2 * y + height - 1]]])
        self.grid = functional.affine_grid(box, [1, 3, *card.size], align_corners=False).to(device)
        self.scale = 255 / torch.tensor(card.deviation, device=device).view(3, 1, 1)
        self.shift = -self.scale * torch.tensor(card.mean, device=device).view(3, 1, 1) / 255

    def embed(self, crops: Tensor, views: Tensor | None = None, quick: bool = False) -> Tensor:
        """Give unit embeddings, N x D, of crops: N x 3 x 128 x 128 RGB in [0, 1].

        `views`, N x 2 x 3, moves each crop by an affine map first. `quick` allows mixed precision.
        """
        grid = self.grid.expand(len(crops), -1, -1, -1)
        if views is not None:
            x, y = self.grid[0, 0, :, :1], self.grid[0, :, :1, 1:]
            across, down, shift = views[:, None, None].unbind(dim=-1)
            grid = (x * across + shift) + y * down
        images = functional.grid_sample(crops, grid, align_corners=False)
        images = torch.addcmul(self.shift, images, self.scale)
        with mixed_precision() if quick else contextlib.nullcontext():
            values = self.network(channels_last(images.flip(1) if self.card.bgr else images))
        values = values if isinstance(values, Tensor) else values[0]  # Some add a quality score.
        return functional.normalize(values.float().reshape(len(crops), -1))


@once_per_device
def load_network(loader: str, weights: Weights, fingerprint: str) -> nn.Module:
    """`fingerprint` is there to key the cache, so that a replaced file is loaded again."""
    path = weights.require()
    try:
        network = pkgutil.resolve_name(loader)(path)
    except UserError:
        raise
    except Exception as error:  # Each file format fails in its own way.
        fix = f" Delete it and run `facestudy models pull {weights.model}`."
        raise UserError(
            f"{path} does not load as '{weights.model}' ({error!r:.200})."
            + fix * (not isinstance(weights, OwnWeights))
        ) from error
    open_rectifiers(network)
    return freeze(network)


@once_per_device
def fit_card(card: Card, network: nn.Module) -> Recognizer:
    recognizer = Recognizer(card, network)
    try:
        recognizer.embed(torch.zeros(2, 3, CROP, CROP, device=choose_device()))
    except (RuntimeError, AssertionError, ValueError) as error:
        raise UserError(
            f"'{card.name}' does not take images {card.size[0]} high and {card.size[1]} wide."
            f" Check `size` on its card. ({error!r:.200})"
        ) from error
    return recognizer


def load_recognizer(card: Card) -> Recognizer:
    return fit_card(card, load_network(card.loader, card.weights, card.weights.fingerprint()))
