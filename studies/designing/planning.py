"""What a design will cost and what it can show, before any photo is protected."""

from dataclasses import dataclass

from evaluation.people.power import MIN_COUNT, Goal, assume_components, estimate_minutes
from studies.errors import BadSettings
from studies.models import PhotoSet
from studies.photosets.uploading import list_people
from studies.preparing.design import count_identification_trials, count_preference_trials
from studies.spec import StudySpec

POWER = 0.8
DEFAULT_PAY, MAX_PAY = 12, 10**7
RATE, RATER_SD, FACE_SD = 0.5, 0.6, 1.0  # as `facestudy power` assumes


@dataclass(frozen=True)
class TaskPlan:
    task: str
    trials: int
    faces: int
    width: float | None  # of a rate's whole interval
    difference: float | None  # that is detected with a power of 80%


@dataclass(frozen=True)
class Plan:
    people: int
    photos: int  # to protect, over all conditions
    raters: int
    minutes: float  # of one visit
    hours: float  # of all visits
    cost: float
    tasks: list[TaskPlan]


def count_photos(spec: StudySpec) -> list[int]:
    """Give the number of each person's photos, if those with the most are drawn."""
    photo_set = PhotoSet.objects.get(slug=spec.photos.folder)
    if not photo_set.ready:
        raise BadSettings({"photos.folder": "has not been searched for faces yet."})
    sizes = sorted((row["faces"] for row in list_people(photo_set) if row["faces"]), reverse=True)
    if not sizes:
        raise BadSettings({"photos.folder": "needs a folder for each person, with their photos."})
    besides = ""
    if spec.calibrated():
        paired, apart = sum(size > 1 for size in sizes), spec.calibration.people
        if apart > min(paired, len(sizes) - 1):
            problem = f"{apart} is too many, as the set has {paired} with two photos or more."
            raise BadSettings({"calibration.people": problem})
        del sizes[paired - apart : paired]
        besides = ", besides those for calibration"
    if (spec.photos.people or 0) > len(sizes):
        problem = f"is more than the set has{besides}. The nearest valid value is {len(sizes)}."
        raise BadSettings({"photos.people": f"{spec.photos.people} {problem}"})
    return [min(size, spec.photos.per_person or size) for size in sizes[: spec.photos.people]]


def plan_task(spec: StudySpec, task: str, trials: int, rates: int, faces: int) -> TaskPlan:
    """A rater's trials are shared among `rates` rates, so some raters may not add to each."""
    each = max(1, round(trials / rates))
    raters = min(spec.recruiting.raters, spec.recruiting.raters * trials // rates)
    if min(raters, faces) < MIN_COUNT:
        return TaskPlan(task, trials, faces, None, None)
    parts = assume_components(RATE, RATER_SD, FACE_SD)
    width, difference = (
        Goal(parts, each, 0, spec.analysis.level, power, task == "identification").predict(
            raters, faces
        )
        for power in (None, POWER)
    )
    return TaskPlan(task, trials, faces, float(width), float(difference))


def plan_study(spec: StudySpec, pay: float = DEFAULT_PAY) -> Plan:
    """`pay` is for an hour. A design that its photos cannot fill is refused."""
    sizes, tasks = count_photos(spec), []
    if identification := spec.tasks.identification:
        trials = count_identification_trials(sizes, identification.trials)
        faces = sum(size > 1 for size in sizes)
        tasks.append(plan_task(spec, "identification", trials, 2 * len(spec.identified()), faces))
    if preference := spec.tasks.preference:
        trials = count_preference_trials(sizes, preference.trials, len(spec.pairs()))
        tasks.append(plan_task(spec, "preference", trials, len(spec.pairs()), len(sizes)))
    unscored = sum(task.unscored for task in spec.tasks.in_order().values())
    minutes = estimate_minutes(sum(task.trials for task in tasks) + unscored) if tasks else 0
    hours = spec.recruiting.raters * minutes / 60
    photos = sum(sizes) * sum(bool(each.method) for each in spec.conditions.values())
    return Plan(
        len(sizes), photos, spec.recruiting.raters, minutes, hours, round(hours * pay, 2), tasks
    )
