"""Running a recognizer's card on face crops."""

import functools
import pkgutil

import torch
from torch import Tensor
from torch.nn import functional

from protection.alignment import CROP
from protection.device import channels_last, choose_device, freeze
from protection.errors import UserError
from protection.recognizers.card import Card


class Recognizer:
    def __init__(self, card: Card) -> None:
        self.card = card
        path = card.weights.require()
        try:
            network = pkgutil.resolve_name(card.loader)(path)
        except Exception as error:  # Each file format fails in its own way.
            raise UserError(
                f"{path} does not load as '{card.name}' ({type(error).__name__})."
                f" Delete it and run `facestudy models pull {card.name}`."
            ) from error
        self.network = freeze(network)
        device = choose_device()
        x, y, width, height = (value / CROP for value in card.box)
        box = torch.tensor([[[width, 0, 2 * x + width - 1], [0, height, 2 * y + height - 1]]])
        self.grid = functional.affine_grid(box, [1, 3, *card.size], align_corners=False).to(device)
        self.mean = torch.tensor(card.mean, device=device).view(3, 1, 1) / 255
        self.deviation = torch.tensor(card.deviation, device=device).view(3, 1, 1) / 255

    def embed(self, crops: Tensor, views: Tensor | None = None) -> Tensor:
        """Give unit embeddings, N x D, of crops: N x 3 x 128 x 128 RGB in [0, 1].

        `views`, N x 2 x 3, moves each crop by an affine map first.
        """
        grid = self.grid.expand(len(crops), -1, -1, -1)
        if views is not None:
            grid = grid @ views[:, None, :, :2].mT + views[:, None, None, :, 2]
        images = functional.grid_sample(crops, grid, align_corners=False)
        images = (images - self.mean) / self.deviation
        images = channels_last(images.flip(1) if self.card.bgr else images)
        # A model exported for one face at a time puts the whole batch in one row.
        return functional.normalize(self.network(images).reshape(len(crops), -1))


@functools.cache
def load_recognizer(card: Card) -> Recognizer:
    return Recognizer(card)
