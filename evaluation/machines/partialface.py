"""How well a PartialFace service recognizes, and how well attackers recover the face."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from evaluation import ORIGINAL, Row
from evaluation.intervals import make_cell
from evaluation.machines.intervals import estimate_over_people
from evaluation.machines.quality import measure_psnr
from evaluation.machines.ranks import Embedded, rank_mates
from evaluation.machines.verification import Pairs, verify_pairs
from protection.engine.costs import Ssim
from protection.partialface.client import Client
from protection.partialface.faces import Faces
from protection.partialface.keys import Key
from protection.partialface.models import Service, attack_channels, load_service
from protection.partialface.transform import to_crops
from protection.progress import Advance, progress_bar
from protection.recognizers.card import Card
from protection.recognizers.runner import load_recognizer
from protection.workers import map_batches, take_turn

BATCH = 8
PUBLISHED = {  # SSIM, PSNR and verification accuracy, after a white-box U-Net
    "partialface": (0.591, 13.70, 0.6535),
    "ppfr-fd": (0.713, 15.66, 0.8373),
    "dctdp": (0.687, 15.42, 0.7960),
    "duetface": (0.866, 19.88, 0.9652),
}


@dataclass(frozen=True)
class Bench:
    """Faces of people whom no model was trained on."""

    faces: Faces
    level: float = 0.95

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs.draw(self.faces.people)

    def compute(self, label: str, work: Callable[[Sequence[int]], Tensor]) -> np.ndarray:
        def run(rows: Sequence[int], advance: Advance) -> list[np.ndarray]:
            with take_turn(), torch.no_grad():
                values = work(list(rows)).cpu().numpy()
            advance(len(rows))
            return list(values)

        with progress_bar(label, len(self.faces)) as advance:
            return np.array(list(map_batches(run, range(len(self.faces)), BATCH, advance)))

    def embed(self, card: Card) -> np.ndarray:
        return self.compute(
            f"Embedding with {card.name}",
            lambda rows: load_recognizer(card).embed(self.faces.take_crops(rows)),
        )

    def embed_subset(self, card: Card, subset: int, rows: Sequence[int]) -> Tensor:
        """The client sends one subset, in any of its orders. The network is not told which."""
        service, faces = load_service(load_recognizer(card)), self.faces.take(rows)
        orders = service.client.key.n
        draws = service.client.draw(faces) % orders + subset * orders
        return service.network(service.client.send(faces, draws))

    def verify(self, card: Card, each_subset: bool = True) -> list[Row]:
        pairs, vectors = self.pairs, {"": self.embed(card)}
        service = load_recognizer(card).network
        if isinstance(service, Service) and service.client.key.scheme == "partialface":
            vectors = {"random": vectors[""]}
            for n in range(service.client.key.m if each_subset else 0):
                vectors[str(n + 1)] = self.compute(
                    f"Subset {n + 1}", partial(self.embed_subset, card, n)
                )
        return [
            {"recognizer": card.name, "subset": subset, **row}
            for subset, each in vectors.items()
            for row in verify_pairs(each, each, pairs, self.level)
        ]

    def recover(self, key: Key, attack: str, judge: Card, rows: Sequence[int]) -> Tensor:
        """Give each recovered face's SSIM and PSNR, followed by its embedding."""
        client, faces = Client(key), self.faces.take(rows)
        recovered = attack_channels(client.send(faces, client.draw(faces)), key, attack).round()
        quality = Ssim(faces / 255)(recovered / 255), measure_psnr((recovered - faces) / 255)
        vectors = load_recognizer(judge).embed(to_crops(recovered))
        return torch.cat([torch.stack(quality, dim=1), vectors], dim=1)

    def recognize(self, queries: np.ndarray, gallery: np.ndarray) -> list[Row]:
        people, rows = self.faces.people, np.arange(len(self.faces))
        ranks = rank_mates(Embedded(queries, people, rows), Embedded(gallery, people, rows))
        found = estimate_over_people(ranks.recall("any", 1), ranks.people, self.level, share=True)
        accuracy = verify_pairs(queries, gallery, self.pairs, self.level)[0]
        return [{"measure": "recall_at_1", **found}, accuracy]

    def attack(self, key: Key, attacks: Sequence[str], judge: Card) -> list[Row]:
        """A recovered face is compared with other, unprotected photos by an ordinary recognizer."""
        assert self.pairs  # Too few people are refused before any work.
        gallery = self.embed(judge)
        tables: dict[str, list[Row]] = {}
        for attack in attacks:
            values = self.compute(f"Attacking: {attack}", partial(self.recover, key, attack, judge))
            tables[attack] = [
                {
                    "measure": name,
                    **estimate_over_people(each, self.faces.people, self.level, False),
                }
                for name, each in zip(("ssim", "psnr"), values.T.astype(float), strict=False)
            ] + self.recognize(values[:, 2:], gallery)
        tables[ORIGINAL] = self.recognize(gallery, gallery)
        figures = zip(("ssim", "psnr", "accuracy"), PUBLISHED.get(key.scheme, ()), strict=False)
        note = "The paper's figures come from its own photos and recognizer."
        tables["the paper's U-Net"] = [
            {"measure": name, **make_cell(value, None, {}, "as published", note)}
            for name, value in figures
        ]
        return [{"attack": attack, **row} for attack, rows in tables.items() for row in rows]
