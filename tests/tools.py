"""Running the product as its users do."""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from django.core.management import ManagementUtility
from django.core.management.base import CommandError

from protection.shipped import SHIPPED_PHOTOS
from tests.settings import SHARED

ROOT = Path(__file__).resolve().parents[1]
FACESTUDY = [sys.executable, str(ROOT / "manage.py")]


@dataclass
class Ran:
    status: int
    out: str
    err: str


def facestudy(name, *arguments):
    """Run a command in this process, which keeps the models loaded."""
    command = ManagementUtility().fetch_command(name)
    out, err, status = io.StringIO(), io.StringIO(), 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            options = command.create_parser("facestudy", name).parse_args([*map(str, arguments)])
            command.execute(**vars(options))
        except CommandError as error:
            print(error, file=err)
            status = 1
    return Ran(status, out.getvalue(), err.getvalue())


def environ(**variables):
    """A data folder of its own makes another installation, unless a database is named too."""
    apart = {"DATABASE_URL": ""} if "FACESTUDY_HOME" in variables else {}
    return os.environ | apart | {name: str(value) for name, value in variables.items()}


def facestudy_apart(*arguments, **variables):
    """Run a command in a process of its own."""
    environment = environ(**variables)
    command = [*FACESTUDY, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=600)
    return Ran(done.returncode, done.stdout, done.stderr)


@contextlib.contextmanager
def serving(port=0, *options):
    """Run the production server on loopback, and give its process and address."""
    command = [*FACESTUDY, "serve", "--port", str(port), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stdout if line.startswith("Serving"))
            yield process, re.search(r"http://[^/]+", line)[0]
        finally:
            process.kill()


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs ../shared/{path}")
    return SHARED / path


def need_weights(*weights):
    for each in weights:
        if not each.locate():
            pytest.skip(f"needs the model {each.model}")


def need_program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]}")


def orl(person, photo=1):
    return SHIPPED_PHOTOS / f"s{person:02}" / f"{photo:02}.png"


def copy_people(folder, people, photos):
    for person in range(1, people + 1):
        (folder / f"s{person:02}").mkdir(parents=True)
        for photo in range(1, photos + 1):
            shutil.copyfile(orl(person, photo), folder / f"s{person:02}" / f"{photo:02}.png")
    return folder
