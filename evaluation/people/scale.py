"""One scale for all conditions, and the raters' bias toward the left."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from evaluation import Row, Tables
from evaluation.intervals import TWO_WAY_T, bound_mean, estimate_share, make_cell
from evaluation.people import paired
from evaluation.people.answers import Votes
from evaluation.people.options import Analysis

MAX_CONDITIONS = 1000
PSEUDO_WINS = 0.25
SHRUNK = "Some answers are unanimous, so a quarter of a win was added to each side of each pairing."


class Comparisons:
    """Votes, counted by the ordered pair of conditions."""

    def __init__(self, votes: Votes, level: float) -> None:
        self.level, self.size = level, len(votes.names)
        self.clusters = votes.cluster()
        keys, self.cells = np.unique(votes.left * self.size + votes.right, return_inverse=True)
        self.outcomes = (votes.left_score * 2).astype(int)
        self.counts = np.bincount(self.cells * 3 + self.outcomes, minlength=len(keys) * 3)
        self.counts = self.counts.reshape(-1, 3)
        conditions = sparse.eye_array(self.size, format="csr")
        self.design = conditions[keys // self.size] - conditions[keys % self.size]
        self.ones = sparse.csr_array(np.ones((len(keys), 1)))

    def estimate(
        self, blocks: list[list[sparse.csr_array]], link: paired.Link, wanted: Iterable[int]
    ) -> list[tuple[float, tuple[float, float] | None, str]]:
        designs = [sparse.hstack(row, format="csr") for row in blocks]
        try:
            fit, note = paired.fit_paired(designs, self.counts, link), ""
        except paired.Unbounded:
            fit, note = paired.fit_paired(designs, self.counts + PSEUDO_WINS, link), SHRUNK
        results = []
        for parameter in wanted:
            value, bounds = fit.values[parameter], None
            if not self.clusters.obstacle:
                influence = fit.influence(parameter)[self.cells, self.outcomes]
                floor = float(influence @ influence)
                if note or floor < 1e-18:
                    floor = max(floor, fit.covariance[parameter, parameter])
                spread = self.clusters.spread(influence - influence.mean()).at_least(floor)
                bounds = bound_mean(value, spread, self.level)
            results.append((value, bounds, f"{self.clusters.obstacle} {note}".strip()))
        return results


def tabulate_scale(votes: Votes, options: Analysis) -> Tables:
    if not votes.names:
        return {"scale": [], "side_bias": []}
    comparisons = Comparisons(votes, options.level)
    left_share = estimate_share(votes.left_score, comparisons.clusters, options.level)
    return {
        "scale": estimate_worths(votes, comparisons, options),
        "side_bias": [
            {"measure": "left_share", **left_share},
            {"measure": "left_log_odds", **estimate_left_bias(comparisons)},
        ],
    }


def estimate_worths(votes: Votes, data: Comparisons, options: Analysis) -> list[Row]:
    blocks, link, model = [[data.design]], paired.link_logit, "Bradley-Terry"
    if options.units == "jod":
        link, model = paired.link_jod, "Thurstone, in JOD"
    elif options.ties == "davidson" and data.counts[:, 1].any():  # With no ties the two agree.
        blocks = [[data.design, data.ones * 0], [data.design * 0, data.ones]]
        link, model = paired.link_davidson, "Davidson"
    reason = ""
    if connected_components(data.design.T @ data.design)[0] > 1:
        reason = "Some conditions were never compared, even through others, so share no scale."
    elif data.size > MAX_CONDITIONS:
        reason = f"A scale holds at most {MAX_CONDITIONS:,} conditions."
    results = None if reason else data.estimate(blocks, link, range(data.size))
    rows = []
    for number, name in enumerate(votes.names):
        value, bounds, note = results[number] if results else (None, None, reason)
        counts = votes.take((votes.left == number) | (votes.right == number)).cluster().counts
        cell = make_cell(value, bounds, counts, f"{model}; {TWO_WAY_T}", note)
        rows.append({"condition": name, **cell})
    return rows


def estimate_left_bias(data: Comparisons) -> Row:
    method, counts = f"Bradley-Terry with a side term; {TWO_WAY_T}", data.clusters.counts
    if data.size > MAX_CONDITIONS:
        return make_cell(None, None, counts, method, "There are too many conditions.")
    whole = sparse.hstack([data.design, data.ones])
    ranks = [
        np.linalg.matrix_rank((x.T @ x).toarray(), hermitian=True) for x in (data.design, whole)
    ]
    if ranks[0] == ranks[1]:
        reason = "Conditions never changed sides, so side and condition cannot be told apart."
        return make_cell(None, None, counts, method, reason)
    [(value, bounds, note)] = data.estimate([[whole]], paired.link_logit, [data.size])
    return make_cell(value, bounds, counts, method, note)
