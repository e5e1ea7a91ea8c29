"""A client's side: turning a face into what the service receives."""

import torch
from torch import Tensor

from protection.device import choose_device
from protection.partialface.keys import Key
from protection.partialface.transform import SIDE, take_channels

MODULUS = 2**31 - 1


class Client:
    def __init__(self, key: Key) -> None:
        self.key = key
        self.ranks = torch.tensor(key.list_ranks(), device=choose_device())
        self.width = self.ranks.shape[1]  # channels of each plane
        places = torch.arange(1, 3 * SIDE * SIDE + 1, device=choose_device())
        self.mixer = places**3 % MODULUS

    def draw(self, faces: Tensor) -> Tensor:
        """Give each face a number as good as random. It repeats, so results can be cached."""
        return (faces.detach().flatten(1).round().long() * self.mixer).sum(dim=1) % MODULUS

    def find_ranks(self, draws: Tensor) -> Tensor:
        return self.ranks[draws % len(self.ranks)]

    def send(self, faces: Tensor, draws: Tensor) -> Tensor:
        """Give N x 3 x C x 112 x 112, from faces: N x 3 x 112 x 112 RGB from 0 to 255."""
        channels = take_channels(faces, self.find_ranks(draws))
        if disguise := {"dctdp": self.add_noise, "ppfr-fd": self.mix}.get(self.key.scheme):
            generators = [torch.Generator().manual_seed(draw) for draw in draws.tolist()]
            return torch.stack([*map(disguise, channels, generators)])
        return channels

    def add_noise(self, channels: Tensor, generator: torch.Generator) -> Tensor:
        """Laplace noise, with the budget spread evenly and a sensitivity of one."""
        even = torch.rand(channels.shape, generator=generator).to(channels.device) * 2 - 1
        return channels - even.sign() * (1 - even.abs()).clamp(min=1e-9).log() / self.key.epsilon

    def mix(self, channels: Tensor, generator: torch.Generator) -> Tensor:
        """Shuffle, average each channel with the next, normalize, and shuffle again."""
        first, second = (torch.randperm(self.width, generator=generator) for _ in range(2))
        mixed = (channels[:, first] + channels[:, first.roll(1)]) / 2
        return (mixed / (mixed.std(dim=(0, 2, 3), keepdim=True) + 1e-6))[:, second]
