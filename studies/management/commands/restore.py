from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from studies.backups import restore
from studies.management import base
from studies.models import Answer, Study


class Command(base.Command):
    help = "Fill a new installation from a backup, which may come from another database or storage."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.zip")

    def handle(self, *, file: Path, **options: Any) -> None:
        restore(file)
        print(f"Restored. Studies: {Study.objects.count():,}. Answers: {Answer.objects.count():,}.")
