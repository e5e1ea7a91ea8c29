"""How often one condition is preferred to another, and tests of that share."""

import numpy as np
from scipy import special
from statsmodels.stats.proportion import proportion_confint

from evaluation import Row, Tables
from evaluation.intervals import Clusters, estimate_share, find_effective_size, spread_share
from evaluation.people.answers import Votes
from evaluation.people.options import Analysis

OUTCOMES = {"win": 1, "tie": 0.5, "loss": 0}


def tabulate_preference(votes: Votes, options: Analysis) -> Tables:
    rows, shares = [], []
    for pair in votes.split(votes.pairs):
        a, b = (votes.names[number] for number in sorted((pair.left[0], pair.right[0])))
        scores, clusters = pair.scores, pair.cluster()
        wins, ties, losses = (int((scores == score).sum()) for score in OUTCOMES.values())
        rows.append(
            {"a": a, "b": b}
            | estimate_share(scores, clusters, options.level)
            | {"wins": wins, "ties": ties, "losses": losses}
            | bound_binomial(scores, options.level)
            | compare_with_half(scores, clusters, options.margin)
        )
        for outcome, score in OUTCOMES.items():
            cell = estimate_share((scores == score) * 1.0, clusters, options.level)
            shares.append({"a": a, "b": b, "outcome": outcome, **cell})
    if tested := [row for row in rows if row["p"] is not None]:
        corrected = correct_holm(np.array([row["p"] for row in tested]))
        for row, p in zip(tested, corrected, strict=True):
            row["p_holm"] = float(p)
    return {"preference": rows, "preference_shares": shares}


def correct_holm(p: np.ndarray) -> np.ndarray:
    """statsmodels' own runs the garbage collector on each call, which stalls a server's raters."""
    order = np.argsort(p)
    corrected = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(1, corrected)[np.argsort(order)]


def bound_binomial(values: np.ndarray, level: float) -> Row:
    """Give the interval that takes answers as independent. It is only for comparing with papers."""
    if not len(values):
        return {"binomial_low": None, "binomial_high": None}
    low, high = proportion_confint(values.sum(), len(values), 1 - level, "wilson")
    return {"binomial_low": float(low), "binomial_high": float(high)}


def compare_with_half(scores: np.ndarray, clusters: Clusters, margin: float) -> Row:
    """Test for a preference, and for none beyond the margin, by the score tests behind Wilson."""
    if clusters.obstacle:
        return {"p": None, "p_holm": None, "p_equivalence": None}
    share, spread = float(scores.mean()), spread_share(scores, clusters)
    size = find_effective_size(share, spread, len(scores))
    p = 2 * special.stdtr(spread.freedom, -abs(share - 0.5) / np.sqrt(0.25 / size))
    error = float(np.sqrt((0.25 - margin**2) / size))
    equivalence = find_equivalence_p(share - 0.5, margin, error, spread.freedom)
    return {"p": float(p), "p_holm": None, "p_equivalence": equivalence}


def find_equivalence_p(difference: float, margin: float, error: float, freedom: float) -> float:
    """Give the larger p of two one-sided tests (Schuirmann 1987)."""
    return float(special.stdtr(freedom, (abs(difference) - margin) / error))
