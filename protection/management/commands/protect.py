from argparse import ArgumentParser
from collections.abc import Collection
from pathlib import Path
from typing import Any

from protection.errors import UserError
from protection.files import find_photos, name_outputs
from protection.management import base
from protection.management.options import add_method, choose_surrogates, read_methods
from protection.progress import progress_bar, say
from protection.recognizers import list_installed

MARKER = ".facestudy-output"  # tells an output folder inside the source from a folder of originals


class Command(base.Command):
    help = "Protect every face in a photo or a folder of photos, written as <stem>.png."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", type=Path, metavar="SRC", help="a photo or a folder")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        add_method(parser, "; vqgan+fawkes is a chain")
        parser.add_argument(
            "--no-check", action="store_true", help="do not ask recognizers about each result"
        )

    def handle(self, *, source: Path, out: Path, **options: Any) -> None:
        methods = read_methods(options["method"], options["set"])
        surrogates = choose_surrogates(methods, options["against"])
        checkers = [] if options["no_check"] else list_installed()
        files = pair_files(source, out)
        out.mkdir(parents=True, exist_ok=True)

        from protection.decoys import Decoys
        from protection.device import list_devices
        from protection.protect import Protector

        used = [card.name for card in surrogates]
        against = f" against {' and '.join(used)}" if used else ""
        devices = ", ".join(map(str, list_devices()))
        say(f"Protecting with {options['method']}{against}, on {devices}.")
        decoys = Decoys(options["decoys"], [photo for photo, _ in files])
        protector = Protector(methods, surrogates, decoys, options["seed"], checkers=checkers)
        problems, faces, matched = {}, 0, 0
        with progress_bar("Protecting", len(files)) as advance:
            for outcome in protector.protect_files(files, advance):
                if outcome.problem:
                    problems[outcome.source] = outcome.problem
                    continue
                faces, matched = faces + outcome.faces, matched + any(outcome.matches.values())
                print(outcome.target, flush=True)
                if checkers:
                    say(f"  {outcome.target.name}: {judge(outcome.matches, outcome.faces, used)}")
        say(f"Faces found and protected: {faces}. Photos written: {len(files) - len(problems)}.")
        if checkers and faces:
            say(f"Photos that a recognizer still matches to their original: {matched}.")
            if len(checkers) == len(surrogates):
                say("No recognizer was held out, so this says nothing of those that others use.")
        for caution in filter(None, (method.caution for method in methods)):
            say(caution)
        base.report_problems(problems)


def judge(matches: dict[str, int], faces: int, surrogates: Collection[str]) -> str:
    def name(recognizer: str) -> str:
        return recognizer if recognizer in surrogates else f"{recognizer} (held out)"

    still = [
        name(each) + f" on {count} of {faces} faces" * (faces > 1)
        for each, count in matches.items()
        if count
    ]
    hidden = [name(each) for each, count in matches.items() if not count]
    verdicts = {"STILL MATCHED by": still, "not matched by": hidden}
    return "; ".join(f"{words} {', '.join(names)}" for words, names in verdicts.items() if names)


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
