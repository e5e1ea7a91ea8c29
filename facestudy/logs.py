"""Logs that hold no token, link or recruiter's id: they name routes and code, and no values."""

import logging
import traceback

from django.db import OperationalError

from protection.errors import UserError

QUOTED = OSError, OperationalError, UserError  # Any other error's message may quote a value.


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if request := getattr(record, "request", None):
            route = getattr(getattr(request, "resolver_match", None), "route", "")
            message = f"Status {getattr(record, 'status_code', '?')} at /{route}"
        lines = [f"{self.formatTime(record)} {record.levelname} {record.name}: {message}"]
        if record.exc_info and (error := record.exc_info[1]):
            lines.append("".join(traceback.format_tb(error.__traceback__)).rstrip())
            lines.append(type(error).__name__ + f": {error}" * isinstance(error, QUOTED))
        return "\n".join(lines)
