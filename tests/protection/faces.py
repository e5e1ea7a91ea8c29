"""Shipped faces as the engine gets them."""

import numpy as np
import torch

from protection import alignment
from protection.decoys import Decoys
from protection.detection import find_subject
from protection.device import choose_device
from protection.methods import METHODS
from protection.photos import read_photo
from protection.protect import Protector
from protection.recognizers import DLIB
from tests.tools import orl

DECOYS = Decoys(None, [orl(1), orl(2)], most=8)


def align(path, like=None):
    landmarks = find_subject(read_photo(like or path).pixels).landmarks
    return alignment.align_face(read_photo(path).pixels, landmarks)


def crop(path, like=None):
    return align(path, like).crop[None].to(choose_device())


def make_batch(*people, surrogates=(DLIB,)):
    return Protector([], surrogates, DECOYS).make_batch([align(orl(n)) for n in people], float)


def protect(folder, name, settings, people, surrogates=(DLIB,)):
    protector = Protector([METHODS.get(name)(**settings)], surrogates, DECOYS)
    files = [(orl(person), folder / f"{person}.png") for person in people]
    return [each.target for each in protector.protect_files(files)]


def levels(path):
    return np.asarray(read_photo(path).pixels, int)


def join(edit):
    return torch.cat([field for field in vars(edit).values() if field is not None], dim=1)
