"""What all commands share: errors without tracebacks, and checked arguments."""

import os
import sys
from argparse import ArgumentTypeError
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from protection.errors import UserError
from protection.progress import say


class Command(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> None:
        try:
            self.prepare()
            super().execute(*args, **options)
        except BrokenPipeError:  # As in `| head`. Python would complain again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)
        except UserError as error:
            raise Failure(error) from error
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise Failure(f"{place}{error.strerror or error}") from error
        except KeyboardInterrupt:
            say("\nInterrupted.")
            sys.exit(130)

    def prepare(self) -> None:
        """Runs before `handle`."""


class Failure(CommandError):
    """Django prints the name of this class before the message."""


def report_problems(problems: Mapping[Path, str] | Mapping[str, str]) -> None:
    """Name each photo that could not be used, and end with a status that says so."""
    for path, problem in problems.items():
        say(f"{path}: {problem}")
    if problems:
        count = len(problems)
        raise UserError(f"{count} photo{' was' if count == 1 else 's were'} left out.")


def require_empty(out: Path) -> None:
    """Two draws in one folder would pass for one."""
    if any(out.glob("[!.]*")):
        raise UserError(f"{out} is not empty. Choose another --out.")


def split_names(text: str) -> list[str]:
    if names := text.lower().replace(",", " ").split():
        return names
    raise ArgumentTypeError("name at least one")


def split_setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise ArgumentTypeError(f"'{text}' should look like KEY=VALUE")
    return key.strip(), value.strip()


def within(low: float, high: float, kind: type = float) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= kind(text) <= high:
            raise ArgumentTypeError(f"{text} is not between {low} and {high}")
        return kind(text)

    return number
