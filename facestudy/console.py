"""The `facestudy` command, which is also `manage.py`."""

import io
import os
import sys
from importlib.metadata import version

from facestudy.home import HOME, make_home
from facestudy.servers import VARIABLES, find_problem

TOOLS = (
    "protect",
    "recall",
    "analyze",
    "power",
    "models",
    "calibrate",
    "subset",
    "frames",
    "partialface",
)
HELP = """\
usage: facestudy COMMAND [options]

Test face-privacy methods on face recognizers and on people.

Studies
  demo         Build, rehearse and serve a study of the shipped photos
  run          Protect a study file's photos, measure recall, and launch it
  serve        Serve the raters' pages and yours
  worker       Run jobs, and share in the protection of others
  signin       Print a link that signs a researcher in
  simulate     Rehearse a study with simulated raters
  study        List, pause, reopen or close studies
  invite       Make private links for raters
  payments     Write the lists of raters to approve and pay
  export       Write a study's tables, figures, report and answers
  backup       Write all studies, answers and photos to a zip
  restore      Fill a new installation from a backup

Tools that need no study
  protect      Protect a photo or a folder of photos
  recall       Measure how often recognizers find people in any tool's output
  calibrate    Find the strength at which a method reaches a transfer recall
  subset       Draw people, confounders and decoys from a folder or an archive
  frames       Cut face crops from videos
  partialface  Train, test and attack PartialFace
  analyze      Compute statistics for a table of ratings
  power        Plan how many raters and faces a study needs
  models       List, download or check models

`facestudy COMMAND --help` describes a command. Django's own commands work too.
"""


def main() -> None:
    arguments = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):  # Tables hold names in any script.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    if arguments in ([], ["-h"], ["--help"], ["help"]):
        sys.stdout.write(HELP)
    elif arguments == ["--version"]:
        print(version("facestudy"))
    else:
        from django.core.management import execute_from_command_line

        if arguments[0] in TOOLS:  # They use no server, so another program's cannot stop them.
            for name in VARIABLES:
                os.environ.pop(name, None)
        elif problem := find_problem():
            sys.exit(problem)
        else:
            try:
                make_home()
            except OSError as error:
                sys.exit(
                    f"Cannot make the data folder {HOME}: {error.strerror}. Set FACESTUDY_HOME."
                )
        # Not setdefault: the variable may be left over from another Django project.
        os.environ["DJANGO_SETTINGS_MODULE"] = "facestudy.settings"
        execute_from_command_line(["facestudy", *arguments])
