from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from protection.management.base import within
from protection.progress import say
from studies import links
from studies.management import base


class Command(base.Command):
    help = "Print a link that signs a researcher in. A new name makes a new account."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", default=links.FIRST_ACCOUNT)
        parser.add_argument("--port", type=within(1, 65535, int), default=links.DEFAULT_PORT)
        parser.add_argument(
            "--operator", action="store_true", help="let it manage the studies that commands make"
        )

    def handle(self, *, name: str, port: int, operator: bool, **options: Any) -> None:
        name = name.strip() or links.FIRST_ACCOUNT
        print(links.link_signin(name, links.find_address(port), operator))
        say("It works once, within a day.")
        if not User.objects.get(username=name).is_staff:
            say("The account sees only its own and shared studies, not those that commands make.")
