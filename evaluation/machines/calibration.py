"""Finding the strength at which a method reaches a given transfer recall."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from evaluation import Row
from evaluation.machines.photosets import Entry, draw_albums
from evaluation.output.layout import select
from protection.errors import UserError
from protection.methods import Method
from protection.progress import say
from protection.schema import Section

if TYPE_CHECKING:
    from evaluation.machines.attack import Attacker

Files = Mapping[Entry, Path]


class Calibration(Section):
    people: int = Field(30, ge=2, le=10_000)
    per_person: int = Field(2, ge=1, le=1000)
    protocol: Literal["any", "mate"] = "any"
    rounds: int = Field(6, ge=2, le=30)  # the most strengths to try
    tolerance: float = Field(0.02, ge=0, le=0.5)  # A recall this near the target ends the search.

    def draw_sample(self, entries: Iterable[Entry], seed: int) -> list[Entry]:
        """Take the people whom a study of this seed would draw last."""
        albums = [album for album in draw_albums(entries, seed) if len(album) > 1]
        if len(albums) < self.people:
            raise UserError(
                f"Calibration is to use {self.people} people, but the set has only {len(albums)}"
                " with two photos or more. Ask for fewer."
            )
        return [entry for album in albums[-self.people :] for entry in album[: self.per_person]]

    def measure(self, attacker: Attacker, label: str, files: Files, level: float) -> Row:
        """Give the transfer recall of a sample's protected files, without its labels."""
        tables = attacker.tabulate(label, attacker.attack(label, files), level)
        [row] = select(tables["transfer_recall"], protocol=self.protocol, context="protected_query")
        if row["estimate"] is None:
            raise UserError(f"{label} has no usable photo of the people drawn for calibration.")
        return {key: value for key, value in row.items() if key not in ("condition", "context")}

    def search(
        self, label: str, method: Method, target: float, measure: Callable[[Method], Row]
    ) -> Row:
        """Halve the method's range of strengths, on a log scale. Give the nearest one tried."""
        assert method.dial
        setting, weak, strong = method.dial
        whole = type(method).model_fields[setting].annotation is int
        tried: dict[float, Row] = {}
        for _ in range(self.rounds):
            middle = math.sqrt(weak * strong)
            above, below = (
                tried[end]["estimate"] if end in tried else None for end in (weak, strong)
            )
            if above is not None and below is not None:  # Once the target is bracketed, aim at it.
                share = min(0.8, max(0.2, (above - target) / (above - below)))
                middle = weak * (strong / weak) ** share
            value = round(middle) if whole else float(f"{middle:.3g}")
            if value in tried:
                break
            tried[value] = measure(method.model_copy(update={setting: value}))
            recall = tried[value]["estimate"]
            say(f"{label}: {setting} = {value} gives a transfer recall of {recall:.1%}.")
            if abs(recall - target) <= self.tolerance:
                break
            weak, strong = (value, strong) if recall > target else (weak, value)
        value = min(tried, key=lambda each: abs(tried[each]["estimate"] - target))
        row = tried[value]
        reached = abs(row["estimate"] - target) <= self.tolerance or {weak, strong} <= set(tried)
        note = "" if reached else f"No {setting} of {label} that was tried reaches its target."
        labels = {"condition": label, "setting": setting, "value": value, "target": target}
        return labels | row | {"note": note or row["note"], "reached": reached}
