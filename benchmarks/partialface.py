"""PartialFace's figures. TRAIN and TEST have a folder per person, and no person in common.

    python -m benchmarks.partialface transform TEST
    python -m benchmarks.partialface recognize TRAIN TEST
    python -m benchmarks.partialface sweep TRAIN TEST
    python -m benchmarks.partialface recover TRAIN TEST

Models are kept in the models folder, and one that is there is not trained again.
"""

import argparse
import math
import time
import timeit
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from evaluation.machines.partialface import Bench
from evaluation.output.text import render_tables
from protection.files import find_photos
from protection.partialface.client import Client
from protection.partialface.faces import Faces, read_faces
from protection.partialface.keys import Key
from protection.partialface.records import ATTACKS, LEAST_SQUARES
from protection.partialface.training import Trainer
from protection.partialface.transform import COSINES, take_channels, to_planes
from protection.recognizers import FACENET, MOBILEFACENET, Card
from protection.recognizers.own import OwnCard
from protection.weights import models_folder

SWEEP = [{}, {"r": 1}, {"r": 6}, {"m": 3}, {"m": 9}, {"n": 1}, {"n": 12}]


def transform_plainly(faces: Tensor) -> Tensor:
    """The paper's steps as it gives them: N x 3 x 64 x 112 x 112."""
    planes = functional.interpolate(faces, scale_factor=8, mode="bilinear", align_corners=True)
    planes = to_planes(planes) if faces.dtype == torch.float32 else to_planes_exactly(planes)
    cosines, blocks = torch.tensor(COSINES).to(faces), planes.unfold(2, 8, 8).unfold(3, 8, 8)
    return (cosines @ blocks @ cosines.T).flatten(4).permute(0, 1, 4, 2, 3)


def to_planes_exactly(faces: Tensor) -> Tensor:
    red, green, blue = faces.unbind(dim=1)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    return torch.stack([luma - 128, (blue - luma) / 1.772, (red - luma) / 1.402], dim=1)


def read(folder: Path, most: int | None = None) -> Faces:
    return read_faces([(folder / name, name.parts[0]) for name in find_photos(folder)[:most]], {})


def show(name: str, rows: list) -> None:
    print(render_tables({name: rows}, "markdown", 0.95), flush=True)


class Benchmark(argparse.Namespace):
    @cached_property
    def bench(self) -> Bench:
        return Bench(read(self.folders[-1]))

    @cached_property
    def faces(self) -> Faces:
        return read(self.folders[0])

    def fit(self, name: str, kind: str, key: Key, steps: int, r: int = 18) -> Card:
        path, trainer = models_folder() / f"{name}.safetensors", Trainer(self.faces, key, steps, r)
        if not path.exists():
            start = time.perf_counter()
            if kind in ATTACKS:
                service = self.fit_service() if kind == "inversion" else None
                trainer.train_attacker(kind, service, path)
            else:
                trainer.train_recognizer(kind, "distill", MOBILEFACENET, path)
            print(f"{name}: {steps} steps in {time.perf_counter() - start:.0f} s", flush=True)
        return OwnCard(file=path.name).build(name)

    def fit_service(self) -> Card:
        return self.fit("partialface", "adapter", Key(), 2000)

    def transform(self) -> None:
        faces, client = read(self.folders[-1], 16).take(slice(None)), Client(Key())
        ranks, every = client.find_ranks(client.draw(faces)), torch.arange(64)[None]
        error = (take_channels(faces, every) - transform_plainly(faces.double())).abs().max()
        print(f"largest difference over 64 channels: {error:.1e}")
        for count in 1, 16:
            some, wanted = faces[:count], ranks[:count]
            plain, ours = (
                min(timeit.repeat(work, number=1, repeat=9)) * 1000 / count
                for work in (
                    lambda f=some, w=wanted: [*map(lambda a, b: a[:, b], transform_plainly(f), w)],
                    lambda f=some, w=wanted: take_channels(f, w),
                )
            )
            print(
                f"{count} at once: plain {plain:.1f} ms each, ours {ours:.2f}: {plain / ours:.0f}x"
            )

    def recognize(self) -> None:
        cards = [
            MOBILEFACENET,
            self.fit_service(),
            self.fit("vanilla", "adapter", Key(scheme="vanilla"), 2000),
        ]
        show("verification", [row for card in cards for row in self.bench.verify(card)])

    def sweep(self) -> None:
        """As in the paper, epochs are fixed, so a larger r also trains for longer."""
        rows = []
        for change in SWEEP:
            r, m, n = ({"r": 18, "m": 6, "n": 6} | change).values()
            steps = math.ceil(self.epochs * len(self.faces) * r / Trainer.batch)
            card = self.fit(f"r{r}-m{m}-n{n}-steps{steps}", "adapter", Key(m=m, n=n), steps, r)
            rows += self.bench.verify(card, each_subset=False)
        show("verification", rows)

    def recover(self) -> None:
        for scheme in self.schemes.split(","):
            key, attacks = Key(scheme=scheme), [LEAST_SQUARES] * (scheme != "ppfr-fd")
            for kind in ATTACKS if scheme == "partialface" else ["white-box"]:
                attacks.append(kind if scheme == "partialface" else f"{kind}-{scheme}")
                self.fit(attacks[-1], kind, key, self.steps)
            print(scheme)
            show("recovery", self.bench.attack(key, attacks, FACENET))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", help="transform, recognize, sweep or recover; several by commas")
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--epochs", type=float, default=0.08, help="of each run of the sweep")
    parser.add_argument("--steps", type=int, default=500, help="of each attacker")
    parser.add_argument("--schemes", default="partialface,duetface,dctdp,ppfr-fd")
    benchmark = parser.parse_args(namespace=Benchmark())
    for part in benchmark.parts.split(","):
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
