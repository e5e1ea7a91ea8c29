from argparse import ArgumentParser
from typing import Any

from protection.errors import UserError
from protection.progress import say
from studies.management import base
from studies.models import Study
from studies.rating.slots import abandon_idle
from studies.status import ACTIONS, change_status, count_raters


class Command(base.Command):
    help = "List the studies, or pause, reopen or close one. Raters under way can still finish."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["list", *ACTIONS], nargs="?", default="list")
        parser.add_argument("slug", nargs="?", metavar="SLUG")

    def handle(self, *, action: str, slug: str | None, **options: Any) -> None:
        studies = [base.find_study(slug)] if slug else list(Study.objects.order_by("slug"))
        if action != "list":
            if not slug:
                raise UserError(f"Name the study: `facestudy study {action} SLUG`.")
            change_status(studies[0], action)
        for study in studies:
            abandon_idle(study)
            line = "{status}; {complete} of {quota} finished, {active} working, {abandoned} left"
            print(f"{study.slug}: {line.format(**count_raters(study))}")
        if not studies:
            say("There is no study yet. Try `facestudy demo`, or `facestudy run STUDY.toml`.")
