"""Building, saving and running trained recognizers and attackers."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from protection.device import once_per_device
from protection.errors import UserError
from protection.files import write_whole
from protection.networks import freeze
from protection.partialface.adapter import Adapter
from protection.partialface.client import Client
from protection.partialface.keys import Key
from protection.partialface.layers import Inversion, IrNet, Recovery
from protection.partialface.least_squares import guess_ranks, recover_faces, sort_channels
from protection.partialface.records import HEADER, LEAST_SQUARES, Record, name_weights, read_record
from protection.recognizers import RECOGNIZERS
from protection.recognizers.runner import Recognizer, load_recognizer


class Service(nn.Module):
    """A client and its service as one recognizer. The network gets the channels alone."""

    def __init__(self, key: Key, network: nn.Module) -> None:
        super().__init__()
        self.client, self.network = Client(key), network

    def forward(self, faces: Tensor) -> Tensor:
        return self.network(self.client.send(faces, self.client.draw(faces)))


class Specialists(nn.ModuleList):
    """The enhanced attacker. With the order undone, a subset's model serves its n candidates."""

    def __init__(self, key: Key) -> None:
        self.key, self.subsets = key, key.list_subsets()
        super().__init__(Recovery(len(subset)) for subset in self.subsets)

    def forward(self, channels: Tensor) -> Tensor:
        ranks = guess_ranks(channels, self.key)
        models = [self[self.subsets.index(tuple(sorted(rank)))] for rank in ranks]
        samples = sort_channels(channels, ranks).split(1)
        return torch.cat([model(each) for model, each in zip(models, samples, strict=True)])


def load_base(record: Record) -> Recognizer:
    card = RECOGNIZERS.get(record.base)
    if card.fingerprint() != record.base_sha256:
        raise UserError(
            f"'{record.base}' has changed since a model was trained on it. Train again."
        )
    return load_recognizer(card)


def load_service(recognizer: Recognizer) -> Service:
    assert isinstance(recognizer.network, Service)
    return recognizer.network


def build_network(record: Record) -> nn.Module:
    width = len(record.key.list_subsets()[0])
    if record.kind == "adapter":
        return Adapter(width, load_base(record))
    if record.kind == "inversion":
        return Inversion(record.width)
    if record.kind == "enhanced":
        return Specialists(record.key)
    return IrNet(width, record.kind) if record.kind in ("ir18", "ir50") else Recovery(width)


def save_network(network: nn.Module, record: Record, path: Path) -> None:
    tensors = {name: values.cpu().contiguous() for name, values in network.state_dict().items()}
    with write_whole(path) as scratch:
        save_file(tensors, scratch, {HEADER: record.model_dump_json()})


def read_network(path: Path, record: Record) -> nn.Module:
    network = build_network(record)
    network.load_state_dict(load_file(path))
    return network


def read_recognizer(path: Path) -> Service:
    record = read_record(path, attacker=False)
    return Service(record.key, read_network(path, record))


@once_per_device
def load_attacker(path: Path, fingerprint: str) -> tuple[Record, nn.Module]:
    """`fingerprint` is there to key the cache, so that a replaced file is loaded again."""
    record = read_record(path, attacker=True)
    return record, freeze(read_network(path, record))


@torch.no_grad()
def attack_channels(channels: Tensor, key: Key, attack: str) -> Tensor:
    """Give what an attacker recovers: N x 3 x 112 x 112, RGB from 0 to 255."""
    if attack == LEAST_SQUARES:
        return recover_faces(channels, key)
    weights = name_weights(attack)
    record, network = load_attacker(weights.require(), weights.fingerprint())
    if record.kind == "inversion":
        channels = load_service(load_base(record)).network(channels)
    return network(channels).clamp(0, 255)
