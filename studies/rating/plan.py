"""A slot's trials, which follow from the design, the seed and the slot's number alone.

Each task is one endless balanced sequence of scored trials. Slot n takes the nth stretch of it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from evaluation import ORIGINAL
from studies.spec import StudySpec
from studies.spec.study import DAMAGED
from studies.spec.tasks import Task

CHOICES = {"identification": ("yes", "no"), "preference": ("left", "right", "tie")}

Shown = tuple[str, str]  # a photo and a condition
TaskDesign = dict[str, Any]


@dataclass(frozen=True)
class Planned:
    task: str
    reference: Shown
    first: Shown
    second: Shown | None = None
    kind: str = "scored"
    expected: str = ""


def schedule_preference(design: TaskDesign, slot: int) -> list[Planned]:
    """Trials come in couples of one pair on opposite sides, so any set of raters is balanced."""
    pairs, photos, couples = design["pairs"], design["photos"], design["trials"] // 2
    trials = []
    for couple in range(slot * couples, (slot + 1) * couples):
        turn, pair = divmod(couple, len(pairs))
        for step in 2 * turn, 2 * turn + 1:
            # Pairs start at different faces, and a face changes sides on each lap.
            photo = photos[(step + pair * len(photos) // len(pairs)) % len(photos)]
            swap = (step + step // math.lcm(len(photos), 2)) % 2
            left, right = pairs[pair][::-1] if swap else pairs[pair]
            trials.append(Planned("preference", (photo, ORIGINAL), (photo, left), (photo, right)))
    return trials


def schedule_identification(design: TaskDesign, slot: int) -> list[Planned]:
    """Probes and cells advance together, and the cells slip by one before they would repeat."""
    items = design["items"]
    cells = [(name, role) for name in design["conditions"] for role in ("same", "foil")]
    trials = []
    for step in range(slot * design["trials"], (slot + 1) * design["trials"]):
        item = items[step % len(items)]
        condition, role = cells[(step + step // math.lcm(len(items), len(cells))) % len(cells)]
        trials.append(Planned("identification", (item[role], ORIGINAL), (item["probe"], condition)))
    return trials


def fill_preference(design: TaskDesign, random: Random, turn: int, gold: bool) -> Planned:
    photo = random.choice(design["photos"])
    pair = [ORIGINAL, DAMAGED] if gold else random.choice(design["pairs"])
    left, right = pair[::-1] if turn % 2 else pair
    trial = Planned("preference", (photo, ORIGINAL), (photo, left), (photo, right))
    return replace(trial, expected=CHOICES["preference"][turn % 2])


def fill_identification(design: TaskDesign, random: Random, turn: int, gold: bool) -> Planned:
    item = random.choice(design["items"])
    other = item["stranger" if turn % 2 else "same" if gold else "spare"]
    trial = Planned("identification", (item["same"], ORIGINAL), (other, ORIGINAL))
    return replace(trial, expected=CHOICES["identification"][turn % 2])


Schedule = Callable[[TaskDesign, int], list[Planned]]
Fill = Callable[[TaskDesign, Random, int, bool], Planned]  # makes a trial that is not scored
TASKS: dict[str, tuple[Schedule, Fill]] = {
    "identification": (schedule_identification, fill_identification),
    "preference": (schedule_preference, fill_preference),
}


def plan_task(name: str, task: Task, design: TaskDesign, seed: int, slot: int) -> list[Planned]:
    schedule, fill = TASKS[name]
    random = Random(f"{seed}/{slot}/{name}")
    scored = shuffle_in_blocks(schedule(design, slot), random)
    practice = [
        replace(fill(design, random, slot + n, False), kind="practice", expected="")
        for n in range(task.practice)
    ]
    checks = [replace(fill(design, random, slot + n, True), kind="gold") for n in range(task.gold)]
    for n in range(task.attention):
        trial = fill(design, random, slot + n, False)
        checks.append(replace(trial, kind="attention", expected=random.choice(CHOICES[name])))
    repeats = [repeat(trial) for trial in scored[: task.repeats]]
    for check in checks:
        scored.insert(random.randint(1, len(scored)), check)
    return [*practice, *scored, *repeats]


def shuffle_in_blocks(trials: list[Planned], random: Random) -> list[Planned]:
    """Show each condition or pair once before any comes again, so fatigue hits all alike."""
    blocks: defaultdict[int, list[Planned]] = defaultdict(list)
    seen: Counter[frozenset[str]] = Counter()
    for trial in random.sample(trials, len(trials)):
        conditions = frozenset(shown[1] for shown in (trial.first, trial.second) if shown)
        blocks[seen[conditions]].append(trial)
        seen[conditions] += 1
    return [trial for block in blocks.values() for trial in random.sample(block, len(block))]


def repeat(trial: Planned) -> Planned:
    """Ask again. Sides change, so that always choosing the left is not taken for consistency."""
    if trial.second:
        trial = replace(trial, first=trial.second, second=trial.first)
    return replace(trial, kind="repeat")


def plan_visit(spec: StudySpec, design: dict[str, TaskDesign], slot: int) -> list[Planned]:
    return [
        trial
        for name, task in spec.tasks.in_order().items()
        for trial in plan_task(name, task, design[name], spec.seed, slot)
    ]
