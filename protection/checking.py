"""Whether recognizers still match a protected face to its original."""

from collections.abc import Sequence

import torch
from PIL import Image
from torch import Tensor

from protection.alignment import cut_crop
from protection.decoys import SHIPPED
from protection.detection import Face, find_again
from protection.device import choose_device
from protection.photos import pass_through_jpeg
from protection.recognizers.card import Card
from protection.recognizers.runner import load_recognizer
from protection.workers import take_turn

JPEG_QUALITY = 85


def crop_as_shared(pixels: Image.Image, faces: Sequence[Face]) -> list[Tensor]:
    """Cut faces from a photo as an attacker would get them: compressed, and aligned afresh."""
    shared = pass_through_jpeg(pixels, JPEG_QUALITY)
    return [cut_crop(shared, (find_again(shared, face) or face).landmarks) for face in faces]


def match_faces(before: Sequence[Tensor], after: Sequence[Tensor], card: Card) -> list[bool]:
    """Without a threshold on its card, a match is nearer than every shipped face."""
    with take_turn():
        recognizer = load_recognizer(card)
        crops = torch.stack([*before, *after]).to(choose_device())
        originals, edited = torch.cat([*map(recognizer.embed, crops.split(16))]).chunk(2)
        threshold = card.threshold or (originals @ SHIPPED.embed_strangers(recognizer).T).amax(
            dim=1
        )
        return ((originals * edited).sum(dim=1) > threshold).tolist()
