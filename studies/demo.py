"""The study `demo`, on the shipped photos."""

import json
import shutil
from pathlib import Path

from django.conf import settings

from protection.errors import UserError
from protection.progress import say
from protection.recognizers import DLIB, FACENET, MOBILEFACENET, keep_installed
from protection.shipped import SHIPPED_PHOTOS

DECOYS = 10
STUDY = """\
title = "Demo: three ways to hide a face"
seed = 1

[photos]
folder = "people"  # The ORL Database of Faces, AT&T Laboratories Cambridge
decoys = "decoys"
people = 16
per_person = 2

[recognizers]
against = {against}
held_out = {held_out}

[conditions.retouch]

[conditions.fawkes]
mode = "low"

[conditions.pixelate]

[tasks.identification]
trials = 16

[tasks.preference]
trials = 12

[recruiting]
raters = 100

[exclude]
max_failed_attention = 1
"""


def choose_recognizers() -> tuple[list[str], list[str]]:
    """Get the recognizers that can be had. If there are two or more, hold the last one out."""
    for card in MOBILEFACENET, FACENET:
        if not card.weights.locate():
            try:
                card.weights.pull()
            except UserError as error:
                say(f"{error} The demo goes on without {card.name}.")
    names = [card.name for card in keep_installed([DLIB, MOBILEFACENET, FACENET])]
    return (names[:-1], names[-1:]) if len(names) > 1 else (names, [])


def write_demo() -> Path:
    """Write the photos and a study file, which researchers can copy as a start."""
    folder = settings.HOME / "demo"
    people = sorted(path for path in SHIPPED_PHOTOS.iterdir() if path.is_dir())
    for number, person in enumerate(people, 1):
        role = "decoys" if number > len(people) - DECOYS else "people"
        shutil.copytree(person, folder / role / person.name, dirs_exist_ok=True)
    against, held_out = map(json.dumps, choose_recognizers())
    (folder / "demo.toml").write_text(STUDY.format(against=against, held_out=held_out))
    return folder / "demo.toml"
