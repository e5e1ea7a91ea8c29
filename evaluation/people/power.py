"""Planning: how many raters and faces an interval or a test needs."""

import bisect
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, special

from evaluation.intervals import Spread, bound_share, combine_variances
from evaluation.people.analysis import split_tasks
from evaluation.people.answers import Answers, take_judgments, take_votes
from protection.errors import UserError

MIN_COUNT, MAX_COUNT = 3, 100_000


def estimate_minutes(trials: int) -> float:
    """Guess a visit's length: two minutes of reading, and four seconds a trial."""
    return 2 + trials * 4 / 60


@dataclass(frozen=True)
class Components:
    """A rate, and the variance of one answer that is due to raters, to faces and to the rest."""

    rate: float
    rater: float
    face: float
    residual: float

    def spread(self, raters: int, faces: int, trials: int) -> Spread:
        """Predict the spread of the rate, if each rater gives `trials` answers toward it."""
        answers = raters * trials
        faces = min(faces, answers)
        shared = self.residual / answers
        by_rater, by_face = self.rater / raters + shared, self.face / faces + shared
        return combine_variances(by_rater, by_face, shared, (raters, faces, answers))


def assume_components(rate: float, rater_sd: float, face_sd: float) -> Components:
    """Integrate over normal effects of raters and faces on the logit."""
    points, weights = np.polynomial.hermite_e.hermegauss(41)
    weights = weights / weights.sum()

    def list_chances(center: float) -> np.ndarray:
        return special.expit(center + rater_sd * points[:, None] + face_sd * points)

    center = optimize.brentq(lambda x: weights @ list_chances(x) @ weights - rate, -50, 50)
    chances = list_chances(center)
    rater, face = (float(weights @ (m - rate) ** 2) for m in (chances @ weights, weights @ chances))
    return Components(rate, rater, face, rate * (1 - rate) - rater - face)


def estimate_components(frame: pd.DataFrame, task: str) -> Components:
    """Average a pilot's components over its pairs, or over its conditions' hit rates."""
    part = split_tasks(frame[(frame["kind"] == "scored") & frame["included"]])[task]
    groups: list[tuple[np.ndarray, Answers]]
    if task == "preference":
        votes = take_votes(part)
        groups = [(pair.scores, pair) for pair in votes.split(votes.pairs)]
    else:
        same = take_judgments(part[part["same_person"] == "yes"])
        groups = [(each.yes * 1.0, each) for each in same.split(same.conditions)]
    squares, pairs = sum((compare_answers(*group) for group in groups), np.zeros((2, 3)))
    if not pairs.all() or not squares.any():
        raise UserError(
            f"The pilot needs {task} answers that vary, from two or more raters on shared faces."
        )
    same_rater, same_face, neither = squares / pairs / 2
    rater, face = max(0, neither - same_rater), max(0, neither - same_face)
    rate = np.clip(np.concatenate([values for values, _ in groups]).mean(), 0.01, 0.99)
    return Components(float(rate), rater, face, max(neither - rater - face, 1e-4))


def compare_answers(values: np.ndarray, answers: Answers) -> np.ndarray:
    """Sum squared differences over pairs of answers that share only the rater, only the face, or
    neither, and count those pairs. Their means give unbiased components (Gao and Owen 2017)."""
    clusters = answers.cluster()

    def within(groups: np.ndarray) -> np.ndarray:
        sizes, sums = np.bincount(groups), np.bincount(groups, values)
        return np.array(
            [sizes @ np.bincount(groups, values**2) - sums @ sums, sizes @ (sizes - 1) / 2]
        )

    raters, faces, both = within(clusters.raters), within(clusters.faces), within(clusters.cells)
    neither = within(np.zeros_like(clusters.raters)) - raters - faces + both
    return np.stack([raters - both, faces - both, neither], axis=1)


@dataclass(frozen=True)
class Goal:
    """An interval no wider than `size`, or the power to detect a difference of `size`."""

    components: Components
    trials: int
    size: float
    level: float = 0.95
    power: float | None = None
    two_rates: bool = False  # a difference between two measured rates, not from a half

    def predict(self, raters: int, faces: int) -> float:
        spread = self.components.spread(raters, faces, min(self.trials, faces))
        if self.power is None:
            low, high = bound_share(self.components.rate, spread, raters * self.trials, self.level)
            return high - low
        errors = spread.quantile(self.level) + spread.quantile(2 * self.power - 1)
        return errors * float(np.sqrt(spread.variance * (2 if self.two_rates else 1)))

    def find_raters(self, faces: int) -> int | None:
        return find_least(lambda raters: self.predict(raters, faces) <= self.size)

    def find_faces(self, raters: int = MAX_COUNT) -> int | None:
        return find_least(lambda faces: self.predict(raters, faces) <= self.size)


def find_least(enough: Callable[[int], bool]) -> int | None:
    counts = range(MIN_COUNT, MAX_COUNT + 1)
    return counts[bisect.bisect_left(counts, True, key=enough)] if enough(MAX_COUNT) else None
