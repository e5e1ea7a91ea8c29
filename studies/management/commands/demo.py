from argparse import ArgumentParser
from typing import Any

from protection.errors import UserError
from protection.management.base import within
from protection.progress import say
from studies import links, server
from studies.demo import write_demo
from studies.management import base
from studies.models import Rater, Study
from studies.preparing.launch import run_study
from studies.rating.simulation import simulate_raters
from studies.reporting.snapshots import refresh_snapshot
from studies.spec.files import read_study_file

SIMULATED_RATERS = 30


class Command(base.Command):
    help = "Build the study `demo` from the shipped photos, rehearse it and serve it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--no-serve", action="store_true")
        parser.add_argument(
            "--port", type=within(0, 65535, int), help="default: 8000, or a free one"
        )

    def handle(self, *, no_serve: bool, port: int | None, **options: Any) -> None:
        study = Study.objects.filter(slug="demo").first()
        if study is None:
            path = write_demo()
            say(f"The study file is {path}.")
            study = run_study(read_study_file(path), path.parent)
        if not study.raters.filter(kind=Rater.Kind.SIMULATED).exists():
            simulate_raters(study, SIMULATED_RATERS, dropout=0.1)
        refresh_snapshot(study, simulated=True)
        base.print_recall(study)
        listener, address = None, links.find_address(port or links.DEFAULT_PORT)
        if not no_serve:
            try:
                listener, address = server.listen(
                    server.LOOPBACK, links.DEFAULT_PORT if port is None else port
                )
            except UserError:
                if port is not None:
                    raise
                listener, address = server.listen(server.LOOPBACK, 0)
        print(f"Rater link:              {links.link_raters(study, address)}")
        print(
            f"Researcher sign-in link: {links.link_signin(links.FIRST_ACCOUNT, address)}",
            flush=True,
        )
        say("Serving. Ctrl-C stops it." if listener else "They work while `facestudy serve` runs.")
        if listener:
            server.serve(listener)
