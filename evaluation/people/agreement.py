"""Agreement between raters, with gaps: Krippendorff's alpha, Fleiss' kappa and Gwet's AC1.

Each is 1 - observed disagreement / expected disagreement (Gwet 2014). A unit is one screen as
several raters saw it. Expectations are taken within strata, which are the pairs of a preference
task: pooled, raters who toss coins would seem to agree that C is not chosen when A meets B.
"""

from dataclasses import dataclass

import numpy as np

from evaluation import Row
from evaluation.intervals import (
    Clusters,
    Spread,
    bound_share,
    cluster_variance,
    make_cell,
)
from evaluation.people.answers import number_rows

STATISTICS = ("krippendorff_alpha", "fleiss_kappa", "gwet_ac1", "percent")
METHOD = "Wilson, clustered by face, with a jackknife over raters"


@dataclass(frozen=True)
class Coefficient:
    observed: float
    expected: float
    by_face: np.ndarray  # each answer's influence on the observed disagreement
    by_rater: np.ndarray  # and how much that falls without the answer

    @property
    def value(self) -> float:
        return 1 - self.observed / self.expected


class Panel:
    """Raters' categories for units. Only a rater's first answer to a unit counts."""

    def __init__(
        self,
        raters: np.ndarray,
        faces: np.ndarray,
        units: np.ndarray,
        categories: np.ndarray,
        strata: np.ndarray | None = None,
        ordinal: bool = False,
    ) -> None:
        self.rows = first = np.unique(number_rows(units, raters), return_index=True)[1]
        self.clusters = Clusters(raters[first], faces[first])
        self.units = number_rows(units[first])
        self.strata = number_rows((np.zeros_like(units) if strata is None else strata)[first])
        self.categories = np.unique(categories[first], return_inverse=True)[1]
        self.kinds = max(2, int(self.categories.max()) + 1)
        tallies = self.tally(self.units, np.ones(len(first)))
        self.sizes = tallies.sum(axis=1)[self.units]
        self.paired = self.sizes > 1
        self.distances = self.rank_distances() if ordinal else 1 - np.eye(self.kinds)
        differing = (tallies @ self.distances)[self.units, self.categories]
        self.dissent = differing / np.maximum(1, self.sizes - 1)  # from the unit's other answers

    def tally(self, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
        cells = (groups.max() + 1) * self.kinds
        counts = np.bincount(groups * self.kinds + self.categories, weights, minlength=cells)
        return counts.reshape(-1, self.kinds)

    def rank_distances(self) -> np.ndarray:
        counts = np.bincount(self.categories, self.paired, minlength=self.kinds)
        ranks = np.cumsum(counts) - counts / 2
        return ((ranks - ranks[:, None]) / max(1, counts.sum())) ** 2

    def average_units(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.units, values)[self.units] / self.sizes

    def compute(self, statistic: str) -> Coefficient:
        alpha = statistic == "krippendorff_alpha"
        # Alpha weights answers equally and ignores lone ones. The others weight units equally.
        marginal = self.paired * 1.0 if alpha else 1 / self.sizes
        weights = marginal * self.paired / (marginal * self.paired).sum()
        tallies = self.tally(self.strata, marginal)
        totals = np.maximum(tallies.sum(axis=1), 1e-12)
        shares = tallies / totals[:, None]
        chance = (shares @ self.distances * shares).sum(axis=1)
        pull = 2 * ((shares @ self.distances)[self.strata, self.categories] - chance[self.strata])
        if alpha:
            chance = chance * totals / np.maximum(1, totals - 1)
        elif statistic == "gwet_ac1":
            chance, pull = 1 - chance / (self.kinds - 1), -pull / (self.kinds - 1)
        elif statistic == "percent":
            chance, pull = np.ones_like(chance), pull * 0
        observed, expected = float(weights @ self.dissent), float(weights @ chance[self.strata])
        ratio = observed / expected if expected else 0
        pull *= ratio * marginal * (np.bincount(self.strata, weights) / totals)[self.strata]
        by_face = weights * (self.dissent - ratio * chance[self.strata]) - pull
        # Taking an answer from a unit of two takes the whole unit away.
        by_rater = np.where(
            self.sizes > 2,
            2 * weights * self.deviate(self.dissent, 2) - self.deviate(pull, 1),
            self.average_units(by_face) * self.sizes,
        )
        if statistic == "gwet_ac1":  # Gwet's variance takes the number of paired units as random.
            by_face = by_face - (expected - observed) * (weights - marginal / marginal.sum())
        return Coefficient(observed, expected, by_face, by_rater)

    def deviate(self, values: np.ndarray, lost: int) -> np.ndarray:
        return (values - self.average_units(values)) * self.sizes / np.maximum(1, self.sizes - lost)

    def estimate(self, statistic: str, level: float) -> Row:
        clusters, counts = self.clusters, self.clusters.counts
        if not self.paired.any():
            return make_cell(None, None, counts, METHOD, "No two raters saw the same trial.")
        result = self.compute(statistic)
        if result.expected < 1e-12:
            reason = "The answers never vary, so agreement beyond chance is undefined."
            return make_cell(None, None, counts, METHOD, reason)
        if clusters.obstacle:
            return make_cell(result.value, None, counts, METHOD, clusters.obstacle)
        by_face = cluster_variance(result.by_face, clusters.faces)
        if clusters.n_raters == 2:
            spread = Spread(by_face, clusters.n_faces - 1)
            note = "The interval holds for these two raters only."
        else:
            changes = result.by_rater - result.by_rater.mean()
            by_rater, by_both = (
                float(np.sum(np.bincount(groups, changes) ** 2)) * (1 - 1 / clusters.n_raters)
                for groups in (clusters.raters, clusters.cells)
            )
            spread, note = clusters.combine(by_rater, by_face, by_both), ""
        units = len(np.unique(self.units[self.paired]))
        low, high = bound_share(result.observed, spread, units, level)
        bounds = max(min(-1, result.value), 1 - high / result.expected), 1 - low / result.expected
        return make_cell(result.value, bounds, counts, METHOD, note)
