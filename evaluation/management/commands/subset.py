import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.machines.subset import draw_subset
from protection.archives import copy_photo, open_photos
from protection.management import base
from protection.progress import progress_bar

COUNTS = {
    "people": "default: all who have enough photos",
    "confounders": "other people, with one photo each (default: a fifth of the photos)",
    "decoys": "more people, with one photo each (default: up to 400)",
}


class Command(base.Command):
    help = "Draw people, confounders and decoys from a large photo set, as the paper did from LFW."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", type=Path, metavar="SRC", help="a folder, a zip or a tar")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--per-person", type=base.within(1, 10_000, int), default=5)
        for name, words in COUNTS.items():
            count = base.within(int(name == "people"), 10**7, int)
            parser.add_argument(f"--{name}", type=count, metavar="N", help=words)
        parser.add_argument("--seed", type=int, default=0)

    def handle(
        self, *, source: Path, out: Path, per_person: int, seed: int, **options: Any
    ) -> None:
        base.require_empty(out)
        with open_photos(source) as photos:
            counts = options["people"], options["confounders"], options["decoys"]
            roles = draw_subset(photos, per_person, *counts, seed)
            places = {name: Path(role, name) for role, names in roles.items() for name in names}
            out.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=out, prefix=".") as scratch:
                with progress_bar("Copying", len(places)) as advance:
                    for name in filter(places.__contains__, photos):
                        with photos[name]() as file:
                            copy_photo(file, scratch / places[name])
                        advance(1)
                for folder in Path(scratch).iterdir():
                    folder.rename(out / folder.name)
        for role, names in roles.items():
            people = len({name.parts[0] for name in names})
            print(
                f"{out / role}: {len(names)} photos of {people} people" if names else f"No {role}."
            )
