"""The training loop. A step depends on its number alone, so a resumed run ends as an unbroken."""

import functools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from protection.errors import UserError
from protection.files import write_whole
from protection.partialface.faces import Faces
from protection.progress import progress_bar, say

SAVE_EVERY_S = 30
WARM_UP = 0.1


@dataclass(frozen=True)
class Samples:
    """The paper's training set: each photo with r draws of its own, all shuffled."""

    faces: Faces
    r: int
    size: int  # of a batch
    seed: int

    def take(self, step: int) -> tuple[Tensor, Tensor, Tensor]:
        """Give a step's faces, half of them mirrored, with their draws and people."""
        count = len(self.faces) * self.r
        epochs, places = np.divmod(np.arange(self.size) + step * self.size, count)
        samples = [shuffle(count, self.seed, a)[b] for a, b in zip(epochs, places, strict=True)]
        rows = np.array(samples) // self.r
        draws = [np.random.default_rng([self.seed, 1, each]).integers(2**31) for each in samples]
        faces = self.faces.take(rows)
        faces[::2] = faces[::2].flip(-1)
        people = self.faces.people[rows]
        return faces, torch.tensor(draws).to(faces.device), torch.tensor(people).to(faces.device)


@functools.lru_cache(2)
def shuffle(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, 0, epoch]).permutation(count)


def fit(
    network: nn.Module, measure: Callable[[int], Tensor], steps: int, rate: float, checkpoint: Path
) -> None:
    """Lower `measure` of each step, from where a checkpoint of this same training left off."""
    optimizer = torch.optim.AdamW(network.parameters(), rate, betas=(0.9, 0.99), fused=True)
    start, saved = 0, time.monotonic()
    if checkpoint.exists():
        start, weights, moments = torch.load(checkpoint, "cpu", weights_only=True)
        network.load_state_dict(weights)
        optimizer.load_state_dict(moments)
        say(f"Resuming at step {start:,} of {steps:,}.")
    network.train()
    with progress_bar("Training", steps - start) as advance:
        for step in range(start, steps):
            share = (step + 0.5) / steps
            falling = (1 + math.cos(math.pi * share)) / 2
            optimizer.param_groups[0]["lr"] = rate * min(1, share / WARM_UP) * falling
            optimizer.zero_grad()
            measure(step).backward()
            if not nn.utils.clip_grad_norm_(network.parameters(), 1).isfinite():
                raise UserError("The training diverged. Lower --rate.")
            optimizer.step()
            if time.monotonic() - saved > SAVE_EVERY_S:
                with write_whole(checkpoint) as scratch:
                    torch.save((step + 1, network.state_dict(), optimizer.state_dict()), scratch)
                saved = time.monotonic()
            advance(1)
    network.eval()
