from argparse import SUPPRESS, ArgumentParser
from typing import Any

from protection.progress import say
from studies.jobs.worker import work
from studies.management import base


class Command(base.Command):
    help = "Run the jobs that researchers start on the web. `serve` runs one worker by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--attached", action="store_true", help=SUPPRESS)  # to `serve`

    def handle(self, *, attached: bool, **options: Any) -> None:
        if not attached:
            say("Waiting for jobs. Ctrl-C stops it.")
        work(attached)
