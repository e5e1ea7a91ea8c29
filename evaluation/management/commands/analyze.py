from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.management.base import add_columns, add_format, add_level, read_share
from evaluation.output.text import render_tables
from evaluation.people.analysis import analyze_answers
from evaluation.people.options import Analysis
from evaluation.people.ratings import read_ratings
from protection.management import base
from protection.progress import say


class Command(base.Command):
    help = "Compute rates, a scale and agreement, with intervals, for a table of ratings."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("ratings", type=Path, metavar="RATINGS", help="CSV, TSV or .xlsx")
        add_level(parser)
        add_format(parser)
        add_columns(parser)
        parser.add_argument("--margin", type=read_share, help="of the equivalence test (0.1)")
        parser.add_argument("--ties", metavar="half|davidson", help="how the scale counts ties")
        parser.add_argument("--units", metavar="logit|jod", help="of the scale")

    def handle(self, *, ratings: Path, **options: Any) -> None:
        given = {key: options[key] for key in Analysis.model_fields if options[key]}
        analysis = Analysis.parse(given, "analyze")
        frame = read_ratings(ratings, dict(options["column"]))
        tables = analyze_answers(frame, analysis)
        if not tables["agreement"]:
            say(f"{ratings} has no scored answer of an included rater.")
        if options["format"] in ("text", "markdown", "latex"):
            del tables["consistency"]  # A line for each rater would bury the results.
        print(render_tables(tables, options["format"], analysis.level), end="")
