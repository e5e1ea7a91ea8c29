from argparse import ArgumentParser
from typing import Any

from protection.management.base import within
from studies import links
from studies.management import base


class Command(base.Command):
    help = "Print new private links, one for each rater. Without --count, print those made so far."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--count", type=within(1, links.MAX_INVITATIONS, int), metavar="N")

    def handle(self, *, slug: str, count: int | None, **options: Any) -> None:
        study = base.find_study(slug)
        new = links.invite_raters(study, count or 0)
        invitations = new or study.invitations.order_by("pk")
        for link in links.link_invitations(study, invitations, links.find_address()):
            print(link)
