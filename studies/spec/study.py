"""A whole study, and the checks between its sections."""

import re
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import Any, Self

from django.utils.text import slugify
from pydantic import Field, ValidationInfo, field_validator, model_validator

from evaluation import ORIGINAL
from evaluation.machines.calibration import Calibration
from evaluation.machines.processing import Processing
from evaluation.people.options import Analysis
from protection.errors import UserError, suggest
from protection.methods import METHODS, Method
from protection.recognizers import RECOGNIZERS
from protection.schema import BadKey, Section
from studies.spec.conditions import Condition, Photos, Recognizers, gather_settings, rejoin_presets
from studies.spec.fields import STORED, Line
from studies.spec.recruiting import Display, Question, Recruiting, Texts
from studies.spec.tasks import Exclude, Tasks

DAMAGED = "(damaged)"  # the plainly worse avatar of a gold trial
MAX_CONDITIONS = 50
RULE_NEEDS = {
    "max_failed_attention": "attention",
    "min_gold_accuracy": "gold",
    "min_consistency": "repeats",
}


class StudySpec(Section):
    slug: str
    title: Line | None = None
    seed: int = Field(0, ge=0, le=2**63 - 1)
    photos: Photos
    recognizers: Recognizers
    conditions: dict[Line, Condition] = Field(min_length=1, max_length=MAX_CONDITIONS)
    attack: Processing = Processing()
    calibration: Calibration = Calibration()
    tasks: Tasks = Tasks()
    recruiting: Recruiting = Recruiting()
    screening: list[Question] = Field([], max_length=30)
    exclude: Exclude = Exclude()
    analysis: Analysis = Analysis()
    display: Display = Display()
    texts: Texts = Texts()

    @field_validator("slug")
    @classmethod
    def check_slug(cls, slug: str) -> str:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", slug.lower()):
            raise ValueError(
                f"'{slug}' should be up to 50 letters, digits, hyphens and underscores."
                f" The nearest valid value is '{slugify(slug)[:50] or 'study'}'."
            )
        return slug.lower()

    @field_validator("conditions", mode="before")
    @classmethod
    def read_conditions(cls, typed: Any, info: ValidationInfo) -> Any:
        if info.context == STORED:
            return typed
        if not isinstance(typed, Mapping):
            raise ValueError("should be one table for each, such as [conditions.retouch].")
        typed, seen = dict(rejoin_presets(typed)), set()
        for name in typed:
            if name.strip().lower() in (ORIGINAL, DAMAGED):
                raise BadKey(name, "is a reserved name. The originals are always measured.")
            if name.strip().lower() in seen:
                raise BadKey(name, "is given twice.")
            seen.add(name.strip().lower())
        return {name: gather_settings(name, keys) for name, keys in typed.items()}

    @model_validator(mode="after")
    def check_across_sections(self) -> Self:
        for name, condition in self.conditions.items():
            if both := set(condition.against or []) & set(self.recognizers.held_out):
                raise BadKey(f"conditions.{name}.against", f"'{min(both)}' is held out.")
            if condition.service in self.recognizers.held_out:
                raise BadKey(f"conditions.{name}.service", f"'{condition.service}' is held out.")
            kind = METHODS.parts.get(condition.method or "")
            if kind and kind.uses_surrogates and not self.surrogates(name):
                raise BadKey("recognizers.against", f'is missing, but {name} needs it: ["dlib"].')
        if self.calibrated() and not self.recognizers.held_out:
            raise BadKey("recognizers.held_out", "is missing, but calibration needs one.")
        if self.tasks.preference and not self.pairs():
            raise BadKey("tasks.preference", "needs two conditions to compare.")
        self.identified()
        for rule, trials in RULE_NEEDS.items():
            present = any(getattr(task, trials) for task in self.tasks.in_order().values())
            if getattr(self.exclude, rule) is not None and not present:
                raise BadKey(f"exclude.{rule}", f"needs a task with `{trials} = 1` or more.")
        return self

    def surrogates(self, name: str) -> list[str]:
        condition = self.conditions[name]
        if not condition.method:
            return condition.against or []
        if not METHODS.parts.get(condition.method, Method).uses_surrogates:
            return []
        return self.recognizers.against if condition.against is None else condition.against

    def find_condition(self, typed: str | None) -> str:
        """Give a condition's own spelling, or nothing for none or the originals."""
        return {name.lower(): name for name in self.conditions}.get((typed or "").lower(), "")

    def calibrated(self) -> list[str]:
        """List the conditions to calibrate, each after those that it builds on or is to match."""
        needs: dict[str, list[str]] = {}
        for name, condition in self.conditions.items():
            needs[name] = []
            for key in "after", "calibrate":
                if isinstance(typed := getattr(condition, key), str):
                    if not self.find_condition(typed):
                        hint = suggest(typed, self.conditions)
                        raise BadKey(
                            f"conditions.{name}.{key}", f"'{typed}' is not a condition. {hint}"
                        )
                    needs[name].append(self.find_condition(typed))
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            circle = error.args[1]
            raise BadKey(f"conditions.{circle[0]}", f"needs itself: {', '.join(circle)}.") from None
        return [name for name in order if self.conditions[name].calibrate is not None]

    def all_recognizers(self) -> list[str]:
        own = [name for each in self.conditions.values() for name in each.against or []]
        services = [each.service for each in self.conditions.values() if each.service]
        return list(
            dict.fromkeys([*self.recognizers.against, *own, *self.recognizers.held_out, *services])
        )

    def find_fed(self, name: str) -> str:
        """Give the service that receives a condition's own data instead of its photos, if any."""
        condition = self.conditions[name]
        if not (condition.method and condition.service):
            return ""
        if not condition.build_method().feeds(RECOGNIZERS.get(condition.service)):
            return ""
        if condition.after:
            raise UserError(f"conditions.{name}.after: a service gets the originals' channels.")
        return condition.service

    def pairs(self) -> list[tuple[str, str]]:
        """List the pairs of the preference task."""
        task = self.tasks.preference
        if task is None:
            return []
        if task.pairs is None:
            default = (
                [*self.conditions] if len(self.conditions) > 1 else [*self.conditions, ORIGINAL]
            )
            names = self.resolve(task.conditions or default, "tasks.preference.conditions")
            return list(combinations(names, 2))
        pairs = {}
        for typed in task.pairs:
            names = self.resolve(typed, "tasks.preference.pairs")
            if len(names) == 1:
                raise BadKey("tasks.preference.pairs", f"compares '{names[0]}' with itself.")
            pairs[frozenset(names)] = (names[0], names[1])
        return list(pairs.values())

    def identified(self) -> list[str]:
        """List the conditions of the identification task."""
        task = self.tasks.identification
        if task is None:
            return []
        names = task.conditions or [ORIGINAL, *self.conditions]
        return self.resolve(names, "tasks.identification.conditions")

    def resolve(self, typed: Iterable[str], key: str) -> list[str]:
        known = {name.lower(): name for name in [ORIGINAL, *self.conditions]}
        for name in typed:
            if name.lower() not in known:
                raise BadKey(key, f"'{name}' is not a condition. {suggest(name, known.values())}")
        return list(dict.fromkeys(known[name.lower()] for name in typed))
