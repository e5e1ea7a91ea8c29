from argparse import ArgumentParser
from typing import Any

from protection.management.base import within
from protection.progress import say
from studies import links
from studies.management import base


class Command(base.Command):
    help = "Print a link that signs a researcher in. A new name makes a new account."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", default=links.FIRST_ACCOUNT)
        parser.add_argument("--port", type=within(1, 65535, int), default=links.DEFAULT_PORT)

    def handle(self, *, name: str, port: int, **options: Any) -> None:
        print(links.link_signin(name.strip() or links.FIRST_ACCOUNT, links.find_address(port)))
        say("It works once, within a day. The account sees every study.")
