"""Intervals for one value a photo. People, not photos, are the sample."""

import numpy as np

from evaluation import Row
from evaluation.intervals import (
    Spread,
    bound_mean,
    bound_share,
    cluster_variance,
    floor_share,
    make_cell,
    mean_influence,
)

FOR_SHARES = "Wilson, clustered by person"
FOR_MEANS = "t, clustered by person"


def estimate_over_people(values: np.ndarray, people: np.ndarray, level: float, share: bool) -> Row:
    groups = np.unique(people, return_inverse=True)[1]
    count, error, note = int(groups.max(initial=-1)) + 1, None, ""
    if count < 2:
        note = "One person gives no interval." if count else "No photos."
    elif not share and np.ptp(values) < 1e-9:
        note = "Every photo has the same value."
    else:
        spread = Spread(cluster_variance(mean_influence(values), groups), count - 1)
        spread = (
            floor_share(spread, values) if share else spread.at_least(values.var() / len(values))
        )
        error = float(np.sqrt(spread.variance))
    facts = {"standard_error": error, "people": count, "photos": len(values)}
    mean = values.mean() if count else None
    return set_level(make_cell(mean, None, facts, FOR_SHARES if share else FOR_MEANS, note), level)


def set_level(row: Row, level: float) -> Row:
    """Give a row with its interval at any level, which needs no photo again."""
    if row["standard_error"] is None:
        return row
    spread = Spread(row["standard_error"] ** 2, row["people"] - 1)
    if row["method"] == FOR_SHARES:
        low, high = bound_share(row["estimate"], spread, row["photos"], level)
    else:
        low, high = bound_mean(row["estimate"], spread, level)
    return row | {"low": low, "high": high}
