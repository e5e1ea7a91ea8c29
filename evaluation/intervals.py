"""Intervals that treat raters and faces as samples.

An estimate's error is, to first order, a sum of one term for each answer: its influence. Summing
those by rater and by face gives the two-way cluster variance of Cameron, Gelbach and Miller (2011).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from evaluation import Row

TWO_WAY_WILSON = "Wilson, clustered by rater and face"
TWO_WAY_T = "t, clustered by rater and face"


@dataclass(frozen=True)
class Spread:
    """An estimate's variance, and how well that variance is itself known."""

    variance: float
    freedom: float  # degrees of freedom

    def quantile(self, level: float) -> float:
        return float(special.stdtrit(self.freedom, (1 + level) / 2))

    def at_least(self, variance: float) -> "Spread":
        return replace(self, variance=max(self.variance, variance))


class Clusters:
    """Who gave each answer, and whose face it was about."""

    def __init__(self, raters: np.ndarray, faces: np.ndarray) -> None:
        self.raters = np.unique(raters, return_inverse=True)[1]
        self.faces = np.unique(faces, return_inverse=True)[1]
        self.n_raters = int(self.raters.max(initial=-1)) + 1
        self.n_faces = int(self.faces.max(initial=-1)) + 1
        self.cells = np.unique(self.raters * self.n_faces + self.faces, return_inverse=True)[1]

    @property
    def counts(self) -> Row:
        return {"raters": self.n_raters, "faces": self.n_faces, "answers": len(self.raters)}

    @property
    def obstacle(self) -> str:
        """Say why there can be no interval, if so."""
        if not len(self.raters):
            return "No answers."
        if self.n_raters == 1:
            return "One rater cannot show how raters differ, so there is no interval."
        if self.n_faces == 1:
            return "One face cannot show how faces differ, so there is no interval."
        return ""

    def spread(self, influence: np.ndarray) -> Spread:
        groupings = self.raters, self.faces, self.cells
        return self.combine(*(cluster_variance(influence, groups) for groups in groupings))

    def combine(self, by_rater: float, by_face: float, by_both: float) -> Spread:
        sizes = self.n_raters, self.n_faces, int(self.cells.max()) + 1
        return combine_variances(by_rater, by_face, by_both, sizes)


def combine_variances(
    by_rater: float, by_face: float, by_both: float, sizes: tuple[int, int, int]
) -> Spread:
    """Add two variances that both contain `by_both`, with Satterthwaite's degrees of freedom.

    `sizes` counts the raters, the faces, and the meetings of a rater with a face.
    """
    variance = max(by_rater + by_face - by_both, by_rater, by_face)
    raters, faces, cells = (size - 1 for size in sizes)
    doubt = by_rater**2 / raters + by_face**2 / faces + by_both**2 / min(raters * faces, cells)
    freedom = variance**2 / doubt if doubt > 1e-40 else 0
    return Spread(variance, max(freedom, min(raters, faces)))


def cluster_variance(influence: np.ndarray, groups: np.ndarray) -> float:
    sums = np.bincount(groups, influence)
    return float(sums @ sums) * len(sums) / (len(sums) - 1)


def mean_influence(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / len(values)


def floor_share(spread: Spread, values: np.ndarray) -> Spread:
    """Keep a share's variance from falling below that of independent answers."""
    variance = values.var() if np.ptp(values) > 1e-12 else values[0] * (1 - values[0])
    return spread.at_least(float(variance) / len(values))


def spread_share(values: np.ndarray, clusters: Clusters) -> Spread:
    return floor_share(clusters.spread(mean_influence(values)), values)


def bound_wilson(share: float, count: float, quantile: float) -> tuple[float, float]:
    """Wilson's (1927) interval. Unlike statsmodels' own, it takes a quantile of t."""
    pull = quantile**2 / count
    center = (share + pull / 2) / (1 + pull)
    half = float(np.sqrt(pull * share * (1 - share) + pull**2 / 4)) / (1 + pull)
    return max(0.0, min(share, center - half)), min(1.0, max(share, center + half))


def find_effective_size(share: float, spread: Spread, count: int) -> float:
    """Count the independent answers that would be as precise. It is `count` if nothing varies."""
    varies = 1e-12 < share < 1 - 1e-12 and spread.variance > 1e-24
    return share * (1 - share) / spread.variance if varies else count


def bound_share(share: float, spread: Spread, count: int, level: float) -> tuple[float, float]:
    return bound_wilson(share, find_effective_size(share, spread, count), spread.quantile(level))


def bound_mean(estimate: float, spread: Spread, level: float) -> tuple[float, float]:
    half = spread.quantile(level) * float(np.sqrt(spread.variance))
    return estimate - half, estimate + half


def make_cell(
    estimate: float | None, bounds: tuple[float, float] | None, counts: Row, method: str, note: str
) -> Row:
    low, high = map(float, bounds) if bounds else (None, None)
    value = None if estimate is None else float(estimate)
    return {"estimate": value, "low": low, "high": high, **counts, "method": method, "note": note}


def estimate_share(values: np.ndarray, clusters: Clusters, level: float) -> Row:
    """Estimate the mean of answers scored from 0 to 1."""
    share = float(values.mean()) if len(values) else None
    bounds = None
    if share is not None and not clusters.obstacle:
        bounds = bound_share(share, spread_share(values, clusters), len(values), level)
    return make_cell(share, bounds, clusters.counts, TWO_WAY_WILSON, clusters.obstacle)
