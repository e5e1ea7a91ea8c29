from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation import ORIGINAL
from evaluation.machines.photosets import Problems, match_versions, read_photo_set
from evaluation.management.base import (
    add_attack,
    add_format,
    add_level,
    choose_cache,
    read_processing,
)
from evaluation.output.text import render_tables
from protection.errors import UserError
from protection.management import base
from protection.progress import say
from protection.recognizers import list_installed, require_cards


class Command(base.Command):
    help = "Measure how often recognizers find people, in originals and in any tool's output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("originals", type=Path, metavar="ORIGINALS", help="a folder per person")
        parser.add_argument("protected", type=Path, metavar="PROTECTED", nargs="?")
        parser.add_argument(
            "--recognizers", type=base.split_names, metavar="R,R", help="default: all installed"
        )
        parser.add_argument(
            "--held-out",
            type=base.split_names,
            default=[],
            metavar="R,R",
            help="those that the tool did not optimize against, for transfer recall",
        )
        parser.add_argument("--quality", action="store_true", help="add LPIPS, SSIM and PSNR")
        parser.add_argument(
            "--missing",
            type=str.lower,
            choices=["skip", ORIGINAL],
            default="skip",
            help="leave out a photo that has no protected version, or use its original",
        )
        add_attack(parser)
        add_level(parser)
        add_format(parser)

    def handle(
        self, *, originals: Path, protected: Path | None, level: float, **options: Any
    ) -> None:
        processing, installed = read_processing(options), [card.name for card in list_installed()]
        held_out = [card.name for card in require_cards(options["held_out"])]
        cards = require_cards([*(options["recognizers"] or installed), *held_out])
        problems: Problems = {}
        entries = read_photo_set(originals, options["confounders"], problems)
        files = {}
        if protected:
            name = protected.resolve().name
            files[name if name != ORIGINAL else "protected"] = match_versions(
                entries, protected, problems
            )

        from evaluation.machines.attack import Attacker
        from evaluation.machines.embedding import Embedder
        from evaluation.machines.quality import score_photos, tabulate_quality

        embedder = Embedder(cards, problems, choose_cache(options))
        attacker = Attacker.gather(embedder, entries, held_out, processing)
        wanted, fill = [e for e in attacker.originals if e.person], options["missing"] == ORIGINAL
        attacks = {name: attacker.attack(name, files[name], wanted, fill) for name in files}
        tables = attacker.tabulate_all(attacks, level)
        if options["quality"]:
            usable = {name: attacks[name].files for name in files}
            scores = score_photos(attacker.originals, usable, embedder.cache)
            tables["quality"] = tabulate_quality(scores, level)
        print(render_tables(tables, options["format"], level), end="")
        for attack in attacks.values():
            say(f"{len(wanted) - attack.missing} photos are protected, and {attack.missing} not.")
            if not held_out:
                say("There is no transfer recall, since --held-out names no recognizer.")
        base.report_problems(problems)
        if not any(row["photos"] for row in tables["recall"]):
            raise UserError("Recall needs at least one person with two photos.")
