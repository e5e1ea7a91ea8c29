"""The study form's sections. Methods and their settings come from the registry."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.text import slugify
from pydantic import BaseModel

from evaluation import ORIGINAL
from protection.methods import METHODS
from protection.recognizers import RECOGNIZERS
from studies.console.controls import Control, Key, look_up, make_controls, unwrap
from studies.console.wording import RECRUITERS
from studies.designing.checking import name_choices
from studies.models import PhotoSet
from studies.spec import StudySpec
from studies.spec.conditions import Condition, Photos, Recognizers
from studies.spec.recruiting import Exit, Question, Recruiting
from studies.spec.tasks import Tasks

TASKS = {
    "identification": "Identification: is this the same person?",
    "preference": "Preference: which would you use as an avatar?",
}
OTHER_SECTIONS = {
    "attack": ("Attack", "What a platform or an attacker does to a photo before recognizing it."),
    "calibration": ("Calibration", "For conditions with a target. Its people are kept apart."),
    "exclude": ("Exclusion rules", "Who is left out of the analysis. It has no bearing on pay."),
    "display": ("Language and size", ""),
    "texts": ("Texts for raters", "Each replaces a default. The long ones take Markdown."),
}

Typed = dict[str, Any]


@dataclass
class Group:
    """Controls that belong together. `more` are folded away, and `groups` are nested."""

    key: Key
    title: str
    controls: list[Control] = field(default_factory=list)
    more: list[Control] = field(default_factory=list)
    groups: list["Group"] = field(default_factory=list)
    intro: str = ""
    switch: Control | None = None  # which adds or removes the group's whole table
    action: tuple[str, str] | None = None  # a button's value and label
    folded: bool = False
    name: str = ""
    error: str = ""

    def walk(self) -> Iterator["Group | Control"]:
        yield self
        yield from filter(None, [self.switch, *self.controls, *self.more])
        for group in self.groups:
            yield from group.walk()

    @property
    def has_error(self) -> bool:
        return any(part.error for part in self.walk())


def split(controls: dict[str, Control], *main: str) -> tuple[list[Control], list[Control]]:
    return [controls.pop(name) for name in main], list(controls.values())


def offer(control: Control, kind: str, options: dict[str, str]) -> None:
    control.kind, control.options = kind, options


def offer_sets(control: Control, sets: Sequence[PhotoSet], required: bool) -> None:
    choices = name_choices(tuple(map(str, control.key)), sets)
    names = {
        value: each.name if value == slugify(each.name) else f"{each.name} ({value})"
        for value, each in choices.items()
    }
    offer(control, "select", names if required else {"": "None", **names})


def name_recognizers() -> dict[str, str]:
    return {
        name: name if card.weights.locate() else f"{name} (not installed yet)"
        for name, card in RECOGNIZERS.parts.items()
    }


def list_conditions(typed: Typed) -> list[str]:
    return [*conditions] if isinstance(conditions := typed.get("conditions"), dict) else []


def lay_out_photos(typed: Typed, sets: Sequence[PhotoSet]) -> Group:
    controls = make_controls(("photos",), Photos, typed)
    for name in "folder", "confounders", "decoys", "attributes":
        offer_sets(controls[name], sets, required=name == "folder")
    return Group(("photos",), "Photos", *split(controls, "folder", "people", "per_person"))


def lay_out_condition(
    typed: Typed, place: int, name: str, sets: Sequence[PhotoSet], recognizers: dict[str, str]
) -> Group:
    key = "conditions", name
    own = make_controls(key, Condition, typed)
    method, folder = own.pop("method"), own.pop("folder")
    offer(method, "select", {each: each for each in METHODS.parts} | {"": "Another tool's output"})
    offer_sets(folder, sets, required=True)
    offer(own["against"], "checks", recognizers)
    offer(own["service"], "select", {"": "None", **recognizers})
    others = {each: each for each in list_conditions(typed) if each != name}
    offer(own["after"], "select", {"": "The originals", **others})
    settings = [folder]
    if kind := METHODS.parts.get(method.shown):
        settings = list(make_controls(key, kind, typed).values())
    naming = Control(key, "text", "Name", value=name)
    controls = [naming, method, *settings]
    return Group(key, name, controls, [*own.values()], action=(f"drop-condition-{place}", "Remove"))


def lay_out_task(typed: Typed, name: str) -> Group:
    key = "tasks", name
    controls = make_controls(key, unwrap(Tasks.model_fields[name].annotation), typed)
    offer(controls["conditions"], "checks", {n: n for n in [ORIGINAL, *list_conditions(typed)]})
    title = TASKS.get(name, name.capitalize())
    switch = Control(key, "flag", title, value=look_up(typed, key) is not None)
    main = [each for each in ("trials", "attention", "foils") if each in controls]
    return Group(key, title, *split(controls, *main), switch=switch)


def lay_out_recruiting(typed: Typed) -> Group:
    controls = make_controls(("recruiting",), Recruiting, typed)
    options = controls["recruiter"].options
    offer(controls["recruiter"], "select", {key: RECRUITERS.get(key, key) for key in options})
    for outcome, info in Recruiting.model_fields.items():
        if info.annotation is Exit:
            for name, control in make_controls(("recruiting", outcome), Exit, typed).items():
                controls[f"{outcome}.{name}"] = control
    main = split(controls, "recruiter", "raters", "complete.code", "complete.url")
    return Group(("recruiting",), "Recruiting", *main)


def lay_out_screening(typed: Typed) -> Group:
    asked = typed["screening"] if isinstance(typed.get("screening"), list) else []
    questions = [
        Group(
            ("screening", place),
            f"Question {place + 1}",
            list(make_controls(("screening", place), Question, typed).values()),
            action=(f"drop-question-{place}", "Remove"),
        )
        for place in range(len(asked))
    ]
    action = "add-question", "Add a question"
    return Group(("screening",), "Screening", groups=questions, action=action, folded=not asked)


def lay_out_form(typed: Typed, sets: Sequence[PhotoSet]) -> list[Group]:
    recognizers, known = make_controls(("recognizers",), Recognizers, typed), name_recognizers()
    for role in "against", "held_out":
        offer(recognizers[role], "checks", known)
    names = enumerate(list_conditions(typed))
    groups = [
        Group((), "Study", *split(make_controls((), StudySpec, typed), "title")),
        lay_out_photos(typed, sets),
        Group(
            ("conditions",),
            "Conditions",
            intro="The ways of protecting a photo to compare. The originals are always measured.",
            groups=[lay_out_condition(typed, place, name, sets, known) for place, name in names],
            action=("add-condition", "Add a condition"),
        ),
        Group(("recognizers",), "Recognizers", *split(recognizers, "against", "held_out")),
        Group(("tasks",), "Tasks", groups=[lay_out_task(typed, t) for t in Tasks.model_fields]),
        lay_out_recruiting(typed),
        lay_out_screening(typed),
    ]
    done = {group.key for group in groups}
    for name, info in StudySpec.model_fields.items():
        if (name,) not in done and isinstance(info.default, BaseModel):
            title, intro = OTHER_SECTIONS.get(name, (name.capitalize(), ""))
            controls = list(make_controls((name,), type(info.default), typed).values())
            if controls:
                groups.append(Group((name,), title, controls, intro=intro, folded=True))
    return groups
