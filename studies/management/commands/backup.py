from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from studies.backups import back_up
from studies.management import base


class Command(base.Command):
    help = "Write all accounts, studies, answers and photos to a zip. The server can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.zip")

    def handle(self, *, file: Path, **options: Any) -> None:
        back_up(file)
        print(file)
