"""Which photos a study protects, and making each condition's versions of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evaluation import Row
from evaluation.machines.attack import Attacker
from evaluation.machines.photosets import Entry, draw_albums
from evaluation.machines.protecting import Workshop
from protection.errors import UserError
from protection.methods import Method
from protection.progress import say
from protection.recognizers import require_cards
from studies.spec import StudySpec


def choose_subjects(spec: StudySpec, usable: Iterable[Entry]) -> list[Entry]:
    """Draw the people by the seed, and take each one's first photos."""
    albums = draw_albums(usable, spec.seed)
    if not albums:
        raise UserError("calibration.people: that leaves nobody for the study. Ask for fewer.")
    if (spec.photos.people or 0) > len(albums):
        besides = ", besides those for calibration" * bool(spec.calibrated())
        raise UserError(
            f"photos.people: {spec.photos.people} is more than the set has{besides}."
            f" The nearest valid value is {len(albums)}."
        )
    return [e for album in albums[: spec.photos.people] for e in album[: spec.photos.per_person]]


@dataclass
class Conditions:
    spec: StudySpec
    folders: dict[str, dict[Entry, Path]]  # those that other tools made
    workshop: Workshop
    calibrated: dict[str, Method] = field(default_factory=dict)

    def make(
        self, name: str, photos: Sequence[Entry], method: Method | None = None
    ) -> dict[Entry, Path]:
        if name in self.folders:
            return {
                entry: self.folders[name][entry] for entry in photos if entry in self.folders[name]
            }
        condition = self.spec.conditions[name]
        after = self.spec.find_condition(condition.after)
        sources = self.make(after, photos) if after else {entry: entry.path for entry in photos}
        method = method or self.calibrated.get(name) or condition.build_method()
        return self.workshop.protect(
            name, method, require_cards(self.spec.surrogates(name)), sources
        )

    def calibrate(self, name: str, attacker: Attacker, sample: Sequence[Entry]) -> Row:
        """Fix a condition's strength. Those that it needs must have been calibrated before."""
        condition, plan = self.spec.conditions[name], self.spec.calibration

        def measure(each: str, method: Method | None = None) -> Row:
            return plan.measure(
                attacker, each, self.make(each, sample, method), self.spec.analysis.level
            )

        target, method = condition.calibrate, condition.build_method()
        if not isinstance(target, float):
            target = float(measure(self.spec.find_condition(target))["estimate"])
        row = plan.search(name, method, target, lambda each: measure(name, each))
        if not row["reached"]:
            raise UserError(
                f"conditions.{name}.calibrate: no {row['setting']} reaches {target:.0%}. The"
                f" nearest is {row['estimate']:.0%}, at {row['value']}. Change the target."
            )
        say(f"{name}: calibrated to {row['setting']} = {row['value']}.")
        self.calibrated[name] = method.model_copy(update={row["setting"]: row["value"]})
        return row
