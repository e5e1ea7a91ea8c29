from argparse import ArgumentParser
from typing import Any

from protection.management.base import within
from studies.management import base
from studies.rating.simulation import simulate_raters


class Command(base.Command):
    help = "Rehearse a study with simulated raters, who are labelled and never count as people."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--raters", type=within(1, 10_000, int), required=True, metavar="N")
        parser.add_argument("--dropout", type=within(0, 1), default=0, metavar="P")
        parser.add_argument("--careless", type=within(0, 1), default=0.1, metavar="P")

    def handle(self, *, slug: str, raters: int, dropout: float, careless: float, **_: Any) -> None:
        study = base.find_study(slug)
        finished = simulate_raters(study, raters, dropout, careless)
        print(f"{finished} of {raters} simulated raters finished.")
        print(f"`facestudy export {study.slug} --simulated --out DIR` writes their results.")
