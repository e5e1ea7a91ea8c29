from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation import ORIGINAL
from evaluation.machines.photosets import Problems, match_versions, read_photo_set
from evaluation.management.base import add_format, add_level
from evaluation.output.text import render_tables
from protection.errors import UserError
from protection.management import base
from protection.progress import say
from protection.recognizers import RECOGNIZERS, keep_installed, require_cards


class Command(base.Command):
    help = "Measure how often recognizers find people, in originals and in any tool's output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("originals", type=Path, metavar="ORIGINALS", help="a folder per person")
        parser.add_argument("protected", type=Path, metavar="PROTECTED", nargs="?")
        parser.add_argument("--confounders", type=Path, metavar="DIR", help="more gallery photos")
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
        add_level(parser)
        add_format(parser)

    def handle(
        self, *, originals: Path, protected: Path | None, level: float, **options: Any
    ) -> None:
        installed = [card.name for card in keep_installed(RECOGNIZERS.parts.values())]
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

        from evaluation.machines.attack import embed_originals, embed_versions, tabulate_recall
        from evaluation.machines.embedding import Embedder
        from evaluation.machines.quality import measure_quality

        embedder = Embedder(cards, problems)
        seen = embed_originals(embedder, entries)
        versions = {name: embed_versions(embedder, seen, files[name], name) for name in files}
        tables = tabulate_recall(seen, versions, [card.name for card in cards], held_out, level)
        if options["quality"]:
            usable = {name: {e: files[name][e] for e in versions[name]} for name in files}
            tables["quality"] = measure_quality(seen, usable, level)
        print(render_tables(tables, options["format"], level), end="")
        for found in versions.values():
            people = {entry.person for entry in found}
            missing = sum(entry.person in people and entry not in found for entry in seen)
            say(f"{len(found)} photos of {len(people)} people are protected, and {missing} not.")
            if not held_out:
                say("There is no transfer recall, since --held-out names no recognizer.")
        base.report_problems(problems)
        if not any(row["photos"] for row in tables["recall"]):
            raise UserError("Recall needs at least one person with two photos.")
