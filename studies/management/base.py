"""What the commands that use the database share."""

from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from evaluation.output.layout import lay_out_recall_summary
from evaluation.output.text import render_text
from protection.errors import UserError, suggest
from protection.management import base
from protection.progress import say
from studies.locks import hold
from studies.models import Study
from studies.status import require_prepared


class Command(base.Command):
    def execute(self, *args: Any, **options: Any) -> None:
        try:
            super().execute(*args, **options)
        except OperationalError as error:
            place = f"in {settings.HOME}" if connection.vendor == "sqlite" else "at DATABASE_URL"
            raise base.Failure(f"The database {place} failed: {error}.") from error

    def prepare(self) -> None:
        """Bring the database up to date, so that there is no set-up step."""
        with hold("migrate", wait=True):  # Two commands may start at once.
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0)


def find_study(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug.lower()).first():
        require_prepared(study)
        return study
    slugs = list(Study.objects.values_list("slug", flat=True))
    hint = suggest(slug, slugs) if slugs else "Launch one with `facestudy run STUDY.toml`."
    raise UserError(f"There is no study '{slug}'. {hint}")


def print_recall(study: Study) -> None:
    print(
        render_text([lay_out_recall_summary(study.measurement.tables, study.spec.analysis.level)])
    )
    if not study.spec.recognizers.held_out:
        say("No recognizer is held out, so these figures say nothing about transfer.")
