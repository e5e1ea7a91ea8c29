from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.management.base import read_level
from protection.progress import say
from studies.management import base
from studies.models import Rater
from studies.reporting.export import export_results
from studies.reporting.results import compute_results


class Command(base.Command):
    help = "Write a study's tables, figures, report, results.json and answers.csv."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument(
            "--simulated", action="store_true", help="the simulated raters, instead of the people"
        )
        parser.add_argument("--level", type=read_level, help="of intervals (default: the study's)")
        parser.add_argument("--faces", action="store_true", help="put sample photos in the report")

    def handle(self, *, slug: str, out: Path, simulated: bool, faces: bool, **options: Any) -> None:
        study = base.find_study(slug)
        results = compute_results(study, simulated, options["level"])
        export_results(results, out, faces)
        included = sum(row["included"] for row in results.raters)
        who = "simulated raters" if simulated else "people"
        say(
            f"{len(results.answers):,} answers; {included} of {len(results.raters)} {who} analyzed."
        )
        if not results.raters and study.raters.filter(kind=Rater.Kind.SIMULATED).exists():
            say("Add --simulated for the rehearsal's results.")
        print(out / "report.html")
