"""Trained models in the models folder: NAME.safetensors, whose header says what they are."""

import re
from pathlib import Path
from typing import Literal, get_args

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from protection.errors import UserError
from protection.partialface.keys import Key
from protection.schema import Section
from protection.weights import OwnWeights, models_folder

Attack = Literal["black-box", "white-box", "enhanced", "inversion"]
Network = Literal["adapter", "ir18", "ir50"]

ATTACKS = get_args(Attack)
LEAST_SQUARES = "least-squares"
NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,99}")
HEADER = "facestudy.partialface"


class Record(Section):
    key: Key  # that of the clients, which a black-box attacker did not know
    kind: Network | Attack
    base: str = ""  # the recognizer behind an adapter, or whose embeddings are inverted
    base_sha256: str = ""
    width: int = 0  # of the embedding


class TrainedWeights(OwnWeights):
    def pull(self) -> Path:
        raise UserError(
            f"The attacker '{self.model}' is not in {models_folder()}. Train it with `facestudy"
            f" partialface attack {self.model if self.model in ATTACKS else 'KIND'} PHOTOS`."
        )


def name_weights(name: str) -> TrainedWeights:
    if not NAME.fullmatch(name):
        raise UserError(f"'{name}' should be up to 100 letters, digits, periods and hyphens.")
    return TrainedWeights(name, f"{name}.safetensors", "", "", "your own")


def find_record(path: Path) -> Record | None:
    try:
        with safe_open(path, "numpy") as file:
            return Record.model_validate_json((file.metadata() or {})[HEADER])
    except (FileNotFoundError, SafetensorError, KeyError, ValidationError):
        return None


def read_record(path: Path, attacker: bool, key: Key | None = None) -> Record:
    """Read a recognizer's or an attacker's record, which must be for `key` if one is given."""
    record = find_record(path)
    if record is None or (record.kind in ATTACKS) != attacker:
        what, action = ("an attacker", "attack") if attacker else ("a recognizer", "train")
        raise UserError(f"'{path.stem}' is not {what} that `facestudy partialface {action}` made.")
    if key and not key.sends_like(record.key):
        theirs = record.key.model_dump()
        others = [
            f"{name} = {theirs[name]}" for name in theirs if getattr(key, name) != theirs[name]
        ]
        raise UserError(f"'{path.stem}' was trained for another key, with {', '.join(others)}.")
    return record


def list_attackers(key: Key) -> list[str]:
    found = {path.stem: find_record(path) for path in sorted(models_folder().glob("*.safetensors"))}
    return [
        name
        for name, record in found.items()
        if record and record.kind in ATTACKS and key.sends_like(record.key)
    ]
