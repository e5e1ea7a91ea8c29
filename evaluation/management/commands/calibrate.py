import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation import Row
from evaluation.machines.calibration import Calibration
from evaluation.machines.photosets import Problems, match_versions, read_photo_set
from evaluation.management import base as shared
from evaluation.output.text import render_tables
from protection.errors import UserError
from protection.management import base
from protection.management.options import add_method, choose_surrogates, read_methods
from protection.methods import Method
from protection.progress import say
from protection.recognizers import Card, list_installed, require_cards

SAMPLE = {
    "people": "how many to calibrate on",
    "per_person": "photos to protect",
    "protocol": "any or mate",
    "rounds": "the most strengths to try",
    "tolerance": "a recall this near the target ends the search",
}


class Command(base.Command):
    help = "Find the strength at which a method reaches a transfer recall, on a sample of people."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("photos", type=Path, metavar="PHOTOS", help="a folder per person")
        goal = parser.add_mutually_exclusive_group(required=True)
        goal.add_argument("--recall", type=shared.read_share, help="the target, as in 30%%")
        goal.add_argument(
            "--match", metavar="METHOD|DIR", help="take the target from a method or a tool's output"
        )
        add_method(parser)
        parser.add_argument(
            "--held-out", type=base.split_names, metavar="R,R", help="default: all others installed"
        )
        for key, words in SAMPLE.items():
            default = Calibration.model_fields[key].default
            parser.add_argument(
                f"--{key.replace('_', '-')}", default=default, help=f"{words} ({default})"
            )
        shared.add_attack(parser)
        shared.add_level(parser)
        shared.add_format(parser)

    def handle(self, *, photos: Path, match: str | None, level: float, **options: Any) -> None:
        plan = Calibration.parse({key: options[key] for key in SAMPLE}, "The option")
        processing = shared.read_processing(options)
        *before, method = read_methods(options["method"], options["set"])
        if not method.dial:
            raise UserError(f"{options['method']} has no strength to calibrate.")
        rival = read_methods(match) if match and not Path(match).is_dir() else []
        surrogates = choose_surrogates([*before, method, *rival], options["against"])
        held_out = choose_held_out(options["held_out"], surrogates)
        problems: Problems = {}
        entries = read_photo_set(photos, options["confounders"], problems)
        made = match_versions(entries, Path(match), problems) if match and not rival else {}
        plan.draw_sample(entries, options["seed"])  # Too few people are refused before any work.

        from evaluation.machines.attack import Attacker
        from evaluation.machines.embedding import Embedder
        from evaluation.machines.protecting import Workshop
        from protection.decoys import Decoys

        embedder = Embedder(held_out, problems, shared.choose_cache(options))
        attacker = Attacker.gather(embedder, entries, [card.name for card in held_out], processing)
        sample = plan.draw_sample(attacker.originals, options["seed"])
        decoys = Decoys(options["decoys"], [entry.path for entry in entries])
        with tempfile.TemporaryDirectory() as scratch:
            workshop = Workshop(Path(scratch), decoys, options["seed"], problems)

            def measure(label: str, chain: list[Method]) -> Row:
                files = {entry: entry.path for entry in sample}
                for each in chain:
                    files = workshop.protect(label, each, surrogates, files)
                if not chain:
                    files = {entry: made[entry] for entry in sample if entry in made}
                return plan.measure(attacker, label, files, level)

            name = options["method"]
            target = measure(match, rival)["estimate"] if match else options["recall"]
            row = plan.search(name, method, target, lambda each: measure(name, [*before, each]))
        print(render_tables({"calibration": [row]}, options["format"], level), end="")
        people = ", ".join(sorted({entry.person for entry in sample}))
        say(f"Leave these people out of any figure that you report for it: {people}.")
        base.report_problems(problems)
        if not row["reached"]:
            raise UserError(row["note"])
        say(f"Use --set {row['setting']}={row['value']}.")


def choose_held_out(names: list[str] | None, surrogates: list[Card]) -> list[Card]:
    cards = require_cards(names) if names else [c for c in list_installed() if c not in surrogates]
    if both := [card.name for card in cards if card in surrogates]:
        raise UserError(f"'{both[0]}' is optimized against, so it is not held out.")
    if not cards:
        raise UserError("Transfer recall needs a held-out recognizer: `facestudy models pull`.")
    return cards
