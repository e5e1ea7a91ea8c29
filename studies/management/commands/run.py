from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from protection.management.base import report_problems
from protection.progress import say
from studies.links import find_address, link_preview, link_raters
from studies.management import base
from studies.preparing.inputs import read_inputs
from studies.preparing.launch import require_weights, run_study
from studies.spec.files import read_study_file


class Command(base.Command):
    help = "Protect a study's photos, measure recall and launch it. It resumes where it stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="STUDY.toml")
        parser.add_argument(
            "--check", action="store_true", help="only check the file and its paths"
        )
        parser.add_argument(
            "--replace",
            action="store_true",
            help="replace a launched study of this slug, if no person has taken part in it",
        )

    def handle(self, *, file: Path, replace: bool, check: bool, **options: Any) -> None:
        spec = read_study_file(file)
        if check:
            inputs = read_inputs(spec, file.parent)
            require_weights(spec)
            print(spec.model_dump_json(indent=2))
            report_problems(inputs.problems)
            return
        study = run_study(spec, file.parent, replace)
        base.print_recall(study)
        if study.design:
            if spec.recruiting.recruiter == "invitations":
                say(f"Make the raters' links with `facestudy invite {study.slug} --count N`.")
            else:
                print(f"Rater link:   {link_raters(study, find_address())}")
            print(f"Preview link: {link_preview(study, find_address())}")
            say(f"'{study.slug}' is {study.status}. Its links work while `facestudy serve` runs.")
        say(f"`facestudy export {study.slug} --out DIR` writes the tables and the report.")
        report_problems(study.measurement.problems)
