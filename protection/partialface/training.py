"""What recognizers and attackers learn from a set of faces."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from protection.alignment import CROP
from protection.convolution import channels_last
from protection.device import choose_device, mixed_precision
from protection.errors import UserError
from protection.files import hash_values
from protection.partialface.adapter import Adapter, standardize
from protection.partialface.client import Client
from protection.partialface.faces import Faces
from protection.partialface.fitting import Samples, fit
from protection.partialface.keys import Key
from protection.partialface.layers import IR_WIDTH
from protection.partialface.models import (
    Specialists,
    build_network,
    load_base,
    load_service,
    save_network,
)
from protection.partialface.records import Attack, Network, Record
from protection.partialface.transform import to_crops
from protection.recognizers.card import Card
from protection.recognizers.runner import load_recognizer

SCALE, MARGIN = 64, 0.5
DRAWING_ONLY = 0.5  # the share of steps in which an adapter learns without its costly base

Loss = Callable[[int], Tensor]


class ArcFace(nn.Module):
    """The loss of Deng et al. (2019), which widens the angle to a sample's own person."""

    def __init__(self, width: int, people: int) -> None:
        super().__init__()
        self.centers = nn.Parameter(torch.randn(people, width))

    def forward(self, embeddings: Tensor, people: Tensor) -> Tensor:
        cosines = embeddings @ functional.normalize(self.centers).T
        own = cosines.gather(1, people[:, None]).clamp(-1 + 1e-6, 1 - 1e-6)
        angle = own.acos() + MARGIN
        # Past a half turn the cosine would rise again, and reward a worse embedding.
        harder = torch.where(angle < math.pi, angle.cos(), own - MARGIN * math.sin(MARGIN))
        return functional.cross_entropy(SCALE * cosines.scatter(1, people[:, None], harder), people)


def compare_images(drawn: Tensor, wanted: Tensor) -> Tensor:
    """Edges count most, since no channel holds the light."""
    error = drawn - wanted
    return 0.3 * error.abs().mean() + 3 * sum(error.diff(dim=d).abs().mean() for d in (2, 3))


def make_record(key: Key, kind: Network | Attack, base: Card | None) -> Record:
    if base is None:
        return Record(key=key, kind=kind)
    blank = torch.zeros(1, 3, CROP, CROP, device=choose_device())
    width = load_recognizer(base).embed(blank).shape[1]
    return Record(key=key, kind=kind, base=base.name, base_sha256=base.fingerprint(), width=width)


@dataclass(frozen=True)
class Trainer:
    faces: Faces
    key: Key
    steps: int
    r: int = 18
    batch: int = 16
    rate: float = 0.004
    seed: int = 0

    @property
    def samples(self) -> Samples:
        return Samples(self.faces, self.r, self.batch, self.seed)

    def build(self, record: Record) -> nn.Module:
        torch.manual_seed(self.seed)
        network = build_network(record).to(choose_device())
        for values in network.parameters():
            if values.ndim == 4:
                values.data = channels_last(values.data)
        return network

    def run(
        self, parts: list[nn.Module], loss: Loss, steps: int, record: Record, path: Path
    ) -> None:
        """Train the parts, and save the first. Only the very same training finds its checkpoint."""
        photos = hashlib.sha256(self.faces.crops.data).hexdigest(), self.faces.people.tobytes()
        shapes = [tuple(values.shape) for part in parts for values in part.parameters()]
        plan = steps, self.r, self.batch, self.rate, self.seed
        checkpoint = path.with_name(f".{hash_values(record, photos, shapes, plan)[:16]}.checkpoint")
        fit(nn.ModuleList(parts), loss, steps, self.rate, checkpoint)
        save_network(parts[0], record, path)
        checkpoint.unlink(missing_ok=True)

    def train_recognizer(self, kind: Network, loss: str, teacher: Card | None, path: Path) -> None:
        """An adapter stands in front of the teacher, whichever the loss."""
        record = make_record(self.key, kind, teacher)
        network, client = self.build(record), Client(self.key)
        width = record.width if kind == "adapter" else IR_WIDTH
        people = int(self.faces.people.max()) + 1
        if loss == "arcface" and people < 2:
            raise UserError("ArcFace needs a folder for each person, and at least two people.")
        head: nn.Module = ArcFace(width, people) if loss == "arcface" else nn.Identity()
        if loss == "distill" and width != record.width:
            head = nn.Linear(width, record.width, bias=False)

        def judge(embeddings: Tensor, faces: Tensor, people: Tensor) -> Tensor:
            if loss == "arcface":
                return head(embeddings, people) / 16  # to the size of the other losses
            with torch.no_grad():
                wanted = load_base(record).embed(to_crops(faces), quick=True)
            return 1 - functional.cosine_similarity(head(embeddings), wanted).mean()

        def measure(step: int) -> Tensor:
            faces, draws, people = self.samples.take(step)
            channels = client.send(faces, draws)
            if not isinstance(network, Adapter):
                with mixed_precision():
                    embeddings = network(channels)
                return judge(embeddings, faces, people)
            drawn = network.draw(channels)
            error = compare_images(drawn, standardize(faces))
            if step < DRAWING_ONLY * self.steps:
                return error
            return error + judge(network.embed(drawn), faces, people)

        self.run([network, head.to(choose_device())], measure, self.steps, record, path)

    def train_attacker(self, kind: Attack, service: Card | None, path: Path) -> None:
        """`service` is the recognizer whose embeddings an inversion starts from."""
        record = make_record(self.key, kind, service)
        guessed = self.key.model_copy(update={"secret": self.key.secret + 1})
        network, client = self.build(record), Client(guessed if kind == "black-box" else self.key)
        count = len(network) if isinstance(network, Specialists) else 1

        def measure(step: int) -> Tensor:
            faces, draws, _ = self.samples.take(step)
            model = network
            if isinstance(network, Specialists):  # Each subset's first rank is in its own order.
                model, ranks = network[step % count], len(client.ranks)
                draws = draws // ranks * ranks + step % count * (ranks // count)
            seen = client.send(faces, draws)
            if service:
                with torch.no_grad(), mixed_precision():
                    seen = load_service(load_base(record)).network(seen)
            with mixed_precision():
                drawn = model(seen)
            return compare_images(drawn / 64, faces / 64) + (drawn - faces).abs().mean() / 64

        self.run([network], measure, self.steps * count, record, path)
