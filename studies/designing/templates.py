"""Studies to start from: a good default, and the two of the PrivacyGAN paper."""

from dataclasses import dataclass
from typing import Any

from protection.recognizers import CORE, keep_installed
from studies.models import PhotoSet
from studies.photosets.uploading import list_people

PEOPLE = 40
PAPERS_METHODS = {
    "privacygan": {"method": "privacygan"},
    "fawkes": {"method": "fawkes", "targeted": True},
}


@dataclass(frozen=True)
class Template:
    title: str
    summary: str
    sections: dict[str, Any]


TEMPLATES = {
    "default": Template(
        "Recognition and preference",
        "Both tasks, with the quick retouch method against pixelation as a floor.",
        {
            "conditions": {"retouch": {"method": "retouch"}, "pixelate": {"method": "pixelate"}},
            "tasks": {"identification": {}, "preference": {}},
            "exclude": {"max_failed_attention": 1},
        },
    ),
    "preference": Template(
        "Avatar preference",
        "The PrivacyGAN paper's section 5.4: which of two protected photos would you use as an"
        " avatar? It sets PrivacyGAN, with the tiny generator, against Fawkes. To compare them at"
        " equal recall, as the paper does, calibrate one to the other.",
        {
            "conditions": PAPERS_METHODS,
            "tasks": {"preference": {}},
            "exclude": {"max_failed_attention": 0},
        },
    ),
    "identification": Template(
        "Same person?",
        "The paper's section 5.5: do people still recognize a protected face? It has random"
        " strangers and 99% intervals, and another person's face as the floor.",
        {
            "conditions": PAPERS_METHODS | {"anonymize": {"method": "anonymize"}},
            "tasks": {"identification": {"foils": "random"}},
            "exclude": {"max_failed_attention": 0},
            "analysis": {"level": 0.99},
        },
    ),
}


def fill_template(name: str, photo_set: PhotoSet | None) -> dict[str, Any]:
    """Use the recognizers that are installed, and hold the last of several out."""
    names = [card.name for card in keep_installed(CORE)]
    against, held_out = (names[:-1], names[-1:]) if len(names) > 1 else (names, [])
    photos: dict[str, Any] = {"per_person": 2}
    if photo_set:
        photos["folder"] = photo_set.slug
        if list_people(photo_set).filter(faces__gt=0).count() > PEOPLE:
            photos["people"] = PEOPLE
    return {
        "title": TEMPLATES[name].title,
        "photos": photos,
        "recognizers": {"against": against, "held_out": held_out},
        **TEMPLATES[name].sections,
    }
