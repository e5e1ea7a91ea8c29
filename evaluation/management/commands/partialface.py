from __future__ import annotations

import math
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from evaluation.machines.photosets import Problems, draw_albums, read_photo_set
from evaluation.management.base import add_format, add_level
from evaluation.output.findings import judge_recovery
from evaluation.output.text import render_tables
from protection.errors import UserError
from protection.files import find_photos, write_whole
from protection.management import base
from protection.methods.partialface import PartialFace
from protection.partialface import records
from protection.partialface.keys import Key
from protection.progress import say
from protection.recognizers import (
    CORE,
    DLIB,
    MOBILEFACENET,
    RECOGNIZERS,
    keep_installed,
    require_cards,
)
from protection.weights import models_folder

if TYPE_CHECKING:
    from evaluation.machines.partialface import Bench
    from protection.partialface.faces import Faces
    from protection.partialface.training import Trainer

MAX_TESTED = 1000, 5  # people, and photos of each: all their pairs are compared
MAX_MEASURED = 200
ACTIONS = {
    "key": "print a key's subsets and orders",
    "train": "train a recognizer on random subsets",
    "attack": "train one of the paper's attackers",
    "verify": "measure recognizers' verification accuracy, for each subset",
    "recover": "measure what least squares and the trained attackers recover",
}


class Command(base.Command):
    help = "Train, test and attack PartialFace, which hides a face from people and not machines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        key, train, attack, verify, recover = (
            actions.add_parser(name, help=words, description=words)
            for name, words in ACTIONS.items()
        )
        attack.add_argument("kind", type=str.lower, choices=records.ATTACKS)
        for each in train, attack, verify, recover:
            each.add_argument("photos", type=Path, metavar="PHOTOS", help="a folder per person")
        for each in key, train, attack, recover:
            setting: Any = {"type": base.split_setting, "action": "append", "metavar": "KEY=VALUE"}
            each.add_argument("--set", default=[], help="of the key, as m=9", **setting)
            each.add_argument("--energy", type=Path, metavar="DIR", help="prune by these faces'")
        for each, steps in (train, 2000), (attack, 1000):
            each.add_argument("--name", type=str.lower, help="the model's, in the models folder")
            each.add_argument("--replace", action="store_true", help="a model of that name")
            each.add_argument("--steps", type=base.within(1, 10**8, int), default=steps)
            each.add_argument("--epochs", type=base.within(0.001, 1000), help="instead of steps")
            each.add_argument(
                "--r", type=base.within(1, 1000, int), default=18, help="draws a photo"
            )
            each.add_argument("--batch", type=base.within(2, 4096, int), default=16)
            each.add_argument("--rate", type=base.within(1e-6, 1), default=0.004)
            each.add_argument("--seed", type=base.within(0, 2**32, int), default=0)
        train.add_argument(
            "--loss", type=str.lower, choices=["distill", "arcface"], default="distill"
        )
        networks = get_args(records.Network)
        train.add_argument("--network", type=str.lower, choices=networks, default="adapter")
        train.add_argument("--teacher", metavar="R", help="default: mobilefacenet, or else dlib")
        attack.add_argument("--service", default="partialface", metavar="R", help="to invert")
        verify.add_argument("--recognizers", type=base.split_names, default=["partialface"])
        recover.add_argument("--attacks", type=base.split_names, help="default: all for this key")
        recover.add_argument("--judge", metavar="R", help="the recognizer of recovered faces")
        for each in verify, recover:
            each.add_argument("--people", type=base.within(20, MAX_TESTED[0], int))
            add_level(each)
            add_format(each)

    def handle(self, *, action: str, **options: Any) -> None:
        self.options, self.problems = options, Problems()
        getattr(self, action)()
        base.report_problems(self.problems)

    def read_key(self) -> Key:
        key = Key.parse(dict(self.options["set"]), "--set")
        if not self.options["energy"]:
            return key
        from protection.partialface.transform import measure_energy

        faces = self.read_faces(self.options["energy"], MAX_MEASURED)
        energy, pruned = measure_energy(faces.take(slice(None))).sort(descending=True)
        key = key.model_copy(update={"pruned": sorted(pruned[: key.sigma].tolist())})
        say(f"pruned = {key.pruned}: {energy[: key.sigma].sum() / energy.sum():.1%} of the energy.")
        return key

    def read_faces(self, folder: Path, most: int | None = None) -> Faces:
        names = find_photos(folder)
        names = names[:: math.ceil(len(names) / most)] if most else names
        from protection.partialface.faces import read_faces

        photos = [(folder / name, name.parts[0] if name.parts[1:] else "") for name in names]
        return read_faces(photos, self.problems)

    def read_bench(self) -> Bench:
        entries = read_photo_set(self.options["photos"], None, self.problems)
        albums = draw_albums(entries, seed=0)[: self.options["people"] or MAX_TESTED[0]]
        from evaluation.machines.partialface import Bench
        from protection.partialface.faces import read_faces

        photos = [(e.path, e.person) for album in albums for e in album[: MAX_TESTED[1]]]
        return Bench(read_faces(photos, self.problems), self.options["level"])

    def claim_name(self, default: str) -> Path:
        name = self.options["name"] or default
        path = models_folder() / records.name_weights(name).file
        others = name in RECOGNIZERS.parts or path.exists() or path.with_suffix(".toml").exists()
        if name in (records.LEAST_SQUARES, "none") or (others and not records.find_record(path)):
            raise UserError(f"'{name}' is the name of something else. Choose another --name.")
        if others and not self.options["replace"]:
            raise UserError(f"'{name}' is trained already. Give another --name, or --replace.")
        return path

    def make_trainer(self, key: Key) -> Trainer:
        from protection.device import choose_device
        from protection.partialface.training import Trainer

        options, faces = self.options, self.read_faces(self.options["photos"])
        steps = math.ceil((options["epochs"] or 0) * len(faces) * options["r"] / options["batch"])
        say(f"Training on {len(faces):,} faces, on {choose_device()}. It resumes if interrupted.")
        plan = {name: options[name] for name in ("r", "batch", "rate", "seed")}
        return Trainer(faces, key, steps or options["steps"], **plan)

    def key(self) -> None:
        for rank in self.read_key().list_ranks():
            print(*rank)

    def train(self) -> None:
        path, key = self.claim_name("partialface"), self.read_key()
        kind, loss, teacher = self.options["network"], self.options["loss"], None
        if kind == "adapter" or loss == "distill":
            default = keep_installed([MOBILEFACENET, DLIB])[0].name
            [teacher] = require_cards([self.options["teacher"] or default])
            if records.find_record(teacher.weights.require()):
                raise UserError("--teacher must be an ordinary recognizer, which reads photos.")
            say(f"The teacher is {teacher.name}.")
        self.make_trainer(key).train_recognizer(kind, loss, teacher, path)
        with write_whole(path.with_suffix(".toml")) as scratch:
            scratch.write_text(f'file = "{path.name}"\n')
        print(path)
        say(f"'{path.stem}' is now a recognizer. `facestudy partialface verify` scores it.")

    def attack(self) -> None:
        kind, service = self.options["kind"], None
        path, key = self.claim_name(kind), self.read_key()
        if kind == "black-box" and key.scheme not in ("partialface", "vanilla"):
            raise UserError(f"{key.scheme} has no key to guess. Train a white-box attacker.")
        if kind == "inversion":
            [service] = require_cards([self.options["service"]])
            records.read_record(service.weights.require(), attacker=False, key=key)
        self.make_trainer(key).train_attacker(kind, service, path)
        path.with_suffix(".toml").unlink(missing_ok=True)  # if it replaces a recognizer
        print(path)

    def verify(self) -> None:
        cards, bench = require_cards(self.options["recognizers"]), self.read_bench()
        self.show("verification", [row for card in cards for row in bench.verify(card)])

    def recover(self) -> None:
        key = self.read_key()
        exact = [records.LEAST_SQUARES] * (key.scheme != "ppfr-fd")
        names = self.options["attacks"] or exact + records.list_attackers(key)
        methods = [PartialFace.parse(key.model_dump() | {"attack": n}, "--attacks") for n in names]
        for method in methods:
            method.require_models()
        if not (attacks := [method.attack for method in methods if method.attack]):
            raise UserError("There is no attacker. Train one with `facestudy partialface attack`.")
        [judge] = require_cards([self.options["judge"] or keep_installed(CORE)[-1].name])
        say(f"Recovered faces are recognized by {judge.name}.")
        rows = self.read_bench().attack(key, attacks, judge)
        self.show("recovery", rows)
        for row in rows:
            if row["measure"] == "recall_at_1" and row["attack"] in attacks:
                say(judge_recovery(key.scheme, row["attack"], row, self.options["level"]))

    def show(self, name: str, rows: list[dict[str, Any]]) -> None:
        print(render_tables({name: rows}, self.options["format"], self.options["level"]), end="")
