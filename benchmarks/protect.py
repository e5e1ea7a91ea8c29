"""Time each method beside a plain eager float32 version of itself. It needs no Django.

python -m benchmarks.protect PHOTOS [--methods retouch,fawkes] [--share 0.25]

Times run from reading a photo to writing it, on the device that FACESTUDY_DEVICE names.
"""

import argparse
import contextlib
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import torch

from protection import networks
from protection.decoys import Decoys
from protection.device import choose_device
from protection.engine import Lpips, loop, perceptual
from protection.files import find_photos
from protection.generators import tiny
from protection.methods import METHODS
from protection.protect import Protector
from protection.recognizers import CORE, keep_installed, require_cards, runner
from protection.workers import count_workers

ROUNDS = {"privacygan": 1, "lowkey": 1, "fawkes": 1, "retouch": 3}  # batches for each worker


class PlainLpips(Lpips):
    """The lpips package's own call, which looks at the originals again each time."""

    def __init__(self, originals: torch.Tensor, quick: bool = False) -> None:
        self.model, self.images = perceptual.load_lpips(), originals

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        return self.model(images, self.images, normalize=True).flatten()


def run_plainly() -> contextlib.ExitStack:
    """Take out mixed precision, channels-last, our convolutions, caching and CUDA graphs."""
    stack = contextlib.ExitStack()
    for each in (
        patch.dict(os.environ, FACESTUDY_PRECISION="float32"),
        patch.object(networks, "tune", lambda network: network),
        patch.object(runner, "channels_last", torch.Tensor.contiguous),
        patch.object(tiny, "channels_last", torch.Tensor.contiguous),
        patch.object(loop, "record", lambda step, device: step),
        patch("protection.engine.Lpips", PlainLpips),
    ):
        stack.enter_context(each)
    return stack


def time_method(name: str, photos: list[Path], share: float, plain: bool, check: bool) -> float:
    """Give the seconds for a photo. Only the slow methods are cut to a share of their steps."""
    method, decoys = METHODS.get(name)(), Decoys()
    cards, checkers = require_cards(["mobilefacenet", "dlib"]), keep_installed(CORE) * check

    def protect(count: int, **settings: int) -> float:
        protector = Protector(
            [method.model_copy(update=settings)], cards, decoys, checkers=checkers
        )
        protector.every_face = False
        files = [(photo, Path(out, f"{n}.png")) for n, photo in enumerate(photos[:count])]
        start = time.perf_counter()
        if plain:  # One batch after another, on all cores
            for first in range(0, len(files), size):
                protector.protect_batch(files[first : first + size], float)
        else:
            list(protector.protect_files(files))
        return (time.perf_counter() - start) / len(files)

    with tempfile.TemporaryDirectory() as out, run_plainly() if plain else contextlib.nullcontext():
        size = Protector([method], cards, decoys).batch_size
        count = size * count_workers()
        protect(count, steps=3)  # Loading the models is not timed.
        if share == 1 or not method.weights:
            return protect(count * ROUNDS.get(name, 1))
        steps = method.model_dump()["steps"]
        few, more = 3, max(6, round(steps * share))
        short, long = protect(count, steps=few), protect(count, steps=more)
        return short + (long - short) * (steps - few) / (more - few)


def time_apart(*arguments: object) -> float:
    """Each timing gets a process, since loaded models are kept."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(time_method, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--methods", default=",".join(ROUNDS))
    parser.add_argument("--share", type=float, default=1, help="of the steps; the rest is inferred")
    options = parser.parse_args()
    photos = [options.photos / name for name in find_photos(options.photos)]
    print(
        f"| Method, on {choose_device()} | Plain, s | Ours, s | Ratio | Over plain `privacygan` |"
    )
    print("|---|---:|---:|---:|---:|")
    plain = {}
    for name in dict.fromkeys(["privacygan", *options.methods.split(",")]):
        plain[name] = time_apart(name, photos, options.share, True, False)
        for check in [False, True] if name == "retouch" else [False]:
            ours = time_apart(name, photos, options.share, False, check)
            label = f"`{name}`" + ", with the check" * check
            ratios = f"{plain[name] / ours:.1f} | {plain['privacygan'] / ours:.1f}"
            print(f"| {label} | {plain[name]:.2f} | {ours:.2f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
