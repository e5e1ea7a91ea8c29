from argparse import ArgumentParser
from typing import Any

from protection.errors import UserError
from protection.management.base import within
from studies.links import find_address, link_raters
from studies.management import base
from studies.models import Invitation


class Command(base.Command):
    help = "Print new private links, one for each rater. Without --count, print those made so far."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--count", type=within(1, 100_000, int), metavar="N")

    def handle(self, *, slug: str, count: int | None, **options: Any) -> None:
        study = base.find_study(slug)
        if study.spec.recruiting.recruiter != "invitations":
            raise UserError(f"'{study.slug}' was not launched with recruiter = \"invitations\".")
        new = Invitation.objects.bulk_create(Invitation(study=study) for _ in range(count or 0))
        link = (
            f"{link_raters(study, find_address())}?{study.spec.recruiting.contract.id_parameter}="
        )
        for invitation in new or study.invitations.order_by("pk"):
            print(link + invitation.code)
