"""The study form. It carries the whole study as TOML, so keys without a control are kept."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict

from protection.methods import METHODS
from studies.console.controls import Control, Key, look_up, name_key, put
from studies.console.layout import Group, Typed, lay_out_form, list_conditions
from studies.models import PhotoSet, Study
from studies.preparing.launch import is_frozen
from studies.slugs import choose_slug
from studies.spec.conditions import Condition
from studies.spec.files import write_toml

OTHER_TOOL = "other-tool"


@dataclass
class StudyForm:
    typed: Typed
    sets: Sequence[PhotoSet]
    study: Study | None
    problems: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.groups = lay_out_form(self.typed, self.sets)
        self.parts = [part for group in self.groups for part in group.walk()]
        places = {name: place for place, name in enumerate(list_conditions(self.typed))}
        for part in self.parts:
            key = part.key
            if key[:1] == ("conditions",) and len(key) > 1:
                key = key[0], places[str(key[1])], *key[2:]
            part.name = name_key(key) + (".section" if isinstance(part, Group) else "")
            if isinstance(part, Control) and self.study:
                frozen = self.study.launched and is_frozen(name_key(part.key))
                part.frozen = frozen or part.key == ("slug",)

    @property
    def toml(self) -> str:
        return write_toml(self.typed)

    @property
    def unshown(self) -> list[str]:
        """List the keys that are set, but have no control."""
        shown = {p.key for p in self.parts if isinstance(p, Control)}
        return [name_key(key) for key in list_leaves(self.typed) if key not in shown]

    def place_problems(self) -> list[tuple[str, str, str]]:
        """Put each problem beside its nearest control, and give its anchor, label and text."""
        placed = []
        for key, problem in self.problems.items():
            path = f"{key}.".replace(".settings.", ".")
            near = [part for part in self.parts if path.startswith(f"{name_key(part.key)}.")]
            part = max(near[::-1], key=lambda part: len(part.key), default=self.groups[0])
            label = part.label if isinstance(part, Control) else part.title
            if path != f"{name_key(part.key)}.":
                problem = f"{key}: {problem}"
            part.error = f"{part.error} {problem}".strip()
            placed.append((part.name, label, problem))
        return placed

    def read(self, sent: QueryDict) -> "StudyForm":
        """Give the form as it was filled in, after any button that adds or removes something."""
        typed, problems = copy.deepcopy(self.typed), {}
        for part in self.parts:
            if isinstance(part, Control) and not part.frozen and not is_special(part.key):
                put(typed, part.key, part.read(sent))
        if not (self.study and self.study.launched):
            for group in self.parts:
                if isinstance(group, Group) and group.switch:
                    table = look_up(typed, group.key) or {}
                    put(typed, group.key, table if group.switch.read(sent) else None)
            problems = read_conditions(typed, self.typed, sent)
            apply_action(typed, sent.get("action", ""))
        return StudyForm(typed, self.sets, self.study, problems)


def is_special(key: Key) -> bool:
    """A task's switch and a condition's name stand for a whole table."""
    return len(key) == 2 and key[0] in ("tasks", "conditions")


def list_leaves(value: Any, key: Key = ()) -> Iterator[Key]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from list_leaves(each, (*key, name))
    elif key != ("screening",):
        yield key


def read_conditions(typed: Typed, before: Typed, sent: QueryDict) -> dict[str, str]:
    """Take the new names. A condition whose method changed starts from that method's defaults."""
    conditions: Typed = {}
    problems, old_names = {}, list_conditions(typed)
    for place, old in enumerate(old_names, 1):
        keys = look_up(typed, ("conditions", old))
        keys = keys if isinstance(keys, dict) else {}
        name = sent.get(f"conditions.{place}", "").strip() or old
        method, old_method = keys.get("method"), look_up(before, ("conditions", old, "method"))
        others = {*conditions, *old_names[place:]}
        if method != old_method:
            kept = set(Condition.model_fields) - {"folder", "settings"}
            keys = {key: value for key, value in keys.items() if key in kept}
            if name.rstrip("-0123456789") == (old_method or OTHER_TOOL):
                name = choose_slug(method or OTHER_TOOL, OTHER_TOOL, others.__contains__)
        if name in conditions:
            twice, name = name, choose_slug(name, "condition", others.__contains__)
            problems[f"conditions.{name}"] = f"'{twice}' was given twice, so this one is renamed."
        if not (method or keys.get("folder")):
            problems[f"conditions.{name}.folder"] = "is missing. Upload the tool's output first."
        conditions[name] = keys
    typed["conditions"] = conditions
    return problems


def apply_action(typed: Typed, action: str) -> None:
    conditions, asked = typed["conditions"], typed.get("screening")
    asked = asked if isinstance(asked, list) else []
    if action == "add-condition":
        method = next((each for each in METHODS.parts if each not in conditions), "retouch")
        conditions[choose_slug(method, method, conditions.__contains__)] = {"method": method}
    elif action == "add-question":
        asked.append({"options": ["Yes", "No"]})
    typed["conditions"] = {
        name: keys
        for place, (name, keys) in enumerate(conditions.items())
        if action != f"drop-condition-{place}"
    }
    left = [each for place, each in enumerate(asked) if action != f"drop-question-{place}"]
    put(typed, ("screening",), left or None)
