import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation import Row
from evaluation.management.base import add_columns, add_level, read_level, read_share
from evaluation.output.layout import Sheet
from evaluation.output.text import render_text
from evaluation.people.power import (
    MAX_COUNT,
    Goal,
    assume_components,
    estimate_components,
    estimate_minutes,
)
from evaluation.people.ratings import read_ratings
from protection.errors import UserError
from protection.management import base


class Command(base.Command):
    help = "Say how many raters and faces a wanted interval or difference needs, and the cost."

    def add_arguments(self, parser: ArgumentParser) -> None:
        goal = parser.add_mutually_exclusive_group(required=True)
        goal.add_argument("--width", type=read_share, help="of the whole interval, such as 0.1")
        goal.add_argument("--difference", type=read_share, help="to detect, such as 0.1")
        add = parser.add_argument
        add("--task", choices=["preference", "identification"], default="preference")
        add("--faces", type=base.within(3, MAX_COUNT, int), default=40, help="people pictured (40)")
        add(
            "--trials",
            type=base.within(2, 1000, int),
            default=20,
            help="a rater gives one rate (20)",
        )
        add("--power", type=read_level, default=0.8, help="for --difference (0.8)")
        add("--rate", type=read_share, default=0.5, help="that you expect (0.5)")
        add("--rater-sd", type=base.within(0, 5), default=0.6, help="on the logit (0.6)")
        add("--face-sd", type=base.within(0, 5), default=1.0, help="on the logit (1.0)")
        add("--pilot", type=Path, metavar="RATINGS", help="estimate those three from ratings")
        add("--pay", type=base.within(0, 10**7), help="for an hour, with the recruiter's fee")
        add("--minutes", type=base.within(0.1, 600), help="a visit takes (2, plus 4 s a trial)")
        add("--format", choices=["text", "json"], default="text")
        add_level(parser)
        add_columns(parser)

    def handle(self, *, faces: int, task: str, **options: Any) -> None:
        if options["pilot"]:
            frame = read_ratings(options["pilot"], dict(options["column"]))
            parts, source = estimate_components(frame, task), "from the pilot"
            source += " of simulated raters" * bool(frame["simulated"].any())
        else:
            parts = assume_components(options["rate"], options["rater_sd"], options["face_sd"])
            source = "assumed"
        goal = Goal(
            parts,
            options["trials"],
            options["width"] or options["difference"],
            options["level"],
            None if options["width"] else options["power"],
            two_rates=task == "identification",
        )
        fewest = goal.find_faces(MAX_COUNT // 2)
        if fewest is None:
            raise UserError(f"That needs more than {MAX_COUNT // 2:,} raters or faces.")
        minutes = options["minutes"] or estimate_minutes(goal.trials)
        more = {min(MAX_COUNT, round(fewest * factor)) for factor in (1.25, 1.5, 2, 4)}
        rows = [plan(goal, n, minutes, options["pay"]) for n in [faces, *sorted(more - {faces})]]
        if options["format"] == "json":
            print(json.dumps({"power": rows}, indent=1))
            return
        measure = "interval width" if goal.power is None else "detectable difference"
        if rows[0]["raters"]:
            print(f"With {faces} faces, you need {rows[0]['raters']} raters.\n")
        else:
            print(
                f"More raters cannot help: with {faces} faces, the {measure} stays above"
                f" {rows[0]['estimate']:.1%}. You need more faces: at least {fewest}.\n"
            )
        note = (
            f"Each rater gives {goal.trials} answers toward this rate, in {minutes:.1f} minutes."
            f" Rate {parts.rate:.1%}; variance between raters {parts.rater:.4f} and between"
            f" faces {parts.face:.4f} ({source})."
        )
        columns = ["Faces", "Raters", measure.capitalize(), "Cost"][: 4 if options["pay"] else 3]
        reached = sorted((row for row in rows if row["raters"]), key=lambda row: row["faces"])
        lines = [format_plan(row)[: len(columns)] for row in reached]
        print(
            render_text([Sheet("power", "Designs that reach it", columns, lines, 0, [note])]),
            end="",
        )


def plan(goal: Goal, faces: int, minutes: float, pay: float | None) -> Row:
    raters = goal.find_raters(faces)
    cost = round(raters * minutes / 60 * pay, 2) if raters and pay else None
    estimate = goal.predict(raters or MAX_COUNT, faces)
    return {"faces": faces, "raters": raters, "estimate": estimate, "cost": cost}


def format_plan(row: Row) -> list[str]:
    cost = f"{row['cost'] or 0:,.2f}"
    return [f"{row['faces']:,}", f"{row['raters']:,}", f"{row['estimate']:.1%}", cost]
