"""Errors as the web shows them: by the setting at fault, and without the server's paths."""

import os

from django.conf import settings

from protection.errors import UserError
from protection.weights import models_folder


class BadSettings(UserError):
    """`problems` has a sentence for each dotted key of a study that is wrong."""

    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__("\n".join(f"{key}: {problem}" for key, problem in problems.items()))
        self.problems = problems


def hide_stored(text: str) -> str:
    for folder in settings.PHOTO_SETS, settings.MEDIA_ROOT:
        text = text.replace(f"{folder}{os.sep}", "")
    return text


def hide_paths(message: object, own: str = "") -> str:
    text = hide_stored(str(message).replace(f"{own}{os.sep}", "") if own else str(message))
    text = text.replace(str(models_folder()), "FACESTUDY_MODELS")
    return text.replace(str(settings.HOME), "FACESTUDY_HOME")
