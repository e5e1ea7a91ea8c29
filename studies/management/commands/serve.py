from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from protection.management.base import within
from protection.progress import say
from studies import links, server
from studies.management import base
from studies.models import Study


class Command(base.Command):
    help = "Serve the raters' pages and the researcher's, until stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=within(0, 65535, int), default=links.DEFAULT_PORT)
        parser.add_argument("--host", default=server.LOOPBACK, help="default: this machine only")
        parser.add_argument("--no-worker", action="store_true", help="if workers run elsewhere")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        listener, address = server.listen(host, port)
        for study in Study.objects.filter(status=Study.Status.OPEN):
            if study.design and study.spec.recruiting.recruiter != "invitations":
                print(f"Rater link for {study.slug}: {links.link_raters(study, address)}")
        if not User.objects.filter(last_login__isnull=False).exists():
            print(f"Researcher sign-in link: {links.link_signin(links.FIRST_ACCOUNT, address)}")
        print(f"Serving at {address}/", flush=True)
        say("Ctrl-C stops it.")
        server.serve(listener, worker=not options["no_worker"])
