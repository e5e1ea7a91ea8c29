from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from protection.errors import UserError
from protection.files import find_photos, hash_file, name_outputs
from protection.management import base
from protection.methods import METHODS
from protection.progress import progress_bar, say
from protection.recognizers import DLIB, MOBILEFACENET, Card, keep_installed, require_cards

MARKER = ".facestudy-output"  # tells an output folder inside the source from a folder of originals


class Command(base.Command):
    help = "Protect every face in a photo or a folder of photos, written as <stem>.png."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", type=Path, metavar="SRC", help="a photo or a folder")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--method", default="retouch", help=", ".join(METHODS.built_in))
        parser.add_argument(
            "--against",
            type=base.split_names,
            metavar="R,R",
            help="the recognizers to optimize against (default: mobilefacenet and dlib)",
        )
        parser.add_argument(
            "--set",
            type=base.split_setting,
            action="append",
            default=[],
            metavar="KEY=VALUE",
            help="a setting of the method",
        )
        parser.add_argument("--decoys", type=Path, metavar="DIR", help="photos of other people")
        parser.add_argument("--seed", type=int, default=0)

    def handle(self, *, source: Path, out: Path, **options: Any) -> None:
        name = options["method"]
        method = METHODS.get(name).parse(dict(options["set"]), f"--set for {name}")
        surrogates = choose_surrogates(options["against"]) if method.uses_surrogates else []
        for weights in method.weights:
            weights.require()
        files = pair_files(source, out)
        out.mkdir(parents=True, exist_ok=True)

        from protection.decoys import Decoys
        from protection.device import choose_device
        from protection.protect import Protector

        against = " against " + " and ".join(card.name for card in surrogates) if surrogates else ""
        say(f"Protecting with {name}{against}, on {choose_device()}.")
        decoys = Decoys(options["decoys"], lambda: {hash_file(p) for p, _ in files if p.is_file()})
        protector = Protector(method, surrogates, decoys, options["seed"])
        problems, faces = {}, 0
        with progress_bar("Protecting", len(files)) as advance:
            for outcome in protector.protect_files(files, advance):
                if outcome.problem:
                    problems[outcome.source] = outcome.problem
                else:
                    faces += outcome.faces
                    print(outcome.target)
        say(f"Faces found and protected: {faces}. Photos written: {len(files) - len(problems)}.")
        base.report_problems(problems)


def choose_surrogates(names: list[str] | None) -> list[Card]:
    if names:
        return require_cards(names)
    if not MOBILEFACENET.weights.locate():
        say("Protection transfers better with two recognizers: `facestudy models pull` adds one.")
    return keep_installed([MOBILEFACENET, DLIB])


def pair_files(source: Path, out: Path) -> list[tuple[Path, Path]]:
    """Pair each photo with its target, and refuse to write over an original."""
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    if source.is_file():
        folder, names = source.parent, [Path(source.name)]
    else:
        folder, names = source, find_photos(source)
        if source.resolve() in out.resolve().parents:
            inner = out.resolve().relative_to(source.resolve())
            if not (out / MARKER).exists() and any(inner in name.parents for name in names):
                raise UserError(f"{out} holds some of the originals. Choose another --out.")
            names = [name for name in names if inner not in name.parents]
            out.mkdir(parents=True, exist_ok=True)
            (out / MARKER).touch()
    files = [(folder / a, out / b) for a, b in zip(names, name_outputs(names), strict=True)]
    homes = {photo.parent.resolve() for photo, _ in files}
    for _, target in files:
        if target.exists() and target.parent.resolve() in homes:
            raise UserError(f"{target} lies among the originals. Choose another --out.")
    return files
