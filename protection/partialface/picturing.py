"""Putting what the channels show, or what an attacker recovers, in the place of a face."""

import torch
from torch.nn import functional

from protection.alignment import Edit
from protection.engine.batch import Batch, gaussian_matrix
from protection.engine.controls import cover
from protection.partialface.client import Client
from protection.partialface.keys import Key
from protection.partialface.layers import MIDDLE
from protection.partialface.models import attack_channels
from protection.partialface.transform import BOX, MARGINS, show_channels, to_crops, to_faces

STRETCHED = 32  # the deviation of a stretched picture, in levels


def replace_faces(batch: Batch, key: Key, attack: str | None, stretch: bool) -> Edit:
    client = Client(key)
    draws = (batch.draw_uniform(1)[:, 0] * 2**24).long()
    channels = client.send(batch.crops[BOX] * 255, draws)
    if attack:
        faces = attack_channels(channels, key, attack)
    else:
        planes = show_channels(channels, client.find_ranks(draws))
        deviation = planes[:, :1][MIDDLE].std(dim=(2, 3), keepdim=True) + 1e-6
        faces = to_faces(planes * STRETCHED / deviation if stretch else planes)
    # All that the channels cover is replaced. The fade lies outside it.
    mask = functional.pad(torch.ones_like(faces[:1, :1]), MARGINS)
    soft = gaussian_matrix(1.5, mask.device, reach=4)
    return cover(batch, (3 * soft @ mask @ soft.T).clamp(max=1), to_crops(faces))
