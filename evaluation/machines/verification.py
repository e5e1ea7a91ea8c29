"""Verification: whether two photos show one person, scored as LFW and IJB are."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evaluation import Row
from evaluation.machines.intervals import estimate_over_people
from protection.errors import UserError

FOLDS = 10
FALSE_ACCEPTS = {"tar_at_1e-3": 1e-3, "tar_at_1e-4": 1e-4}


@dataclass(frozen=True)
class Pairs:
    """Every pair of one person's photos, and as many of strangers. No person is in two folds."""

    people: np.ndarray  # of each photo
    first: np.ndarray
    second: np.ndarray
    folds: np.ndarray

    @classmethod
    def draw(cls, people: np.ndarray, seed: int = 0) -> Self:
        random = np.random.default_rng(seed)
        names, groups, counts = np.unique(people, return_inverse=True, return_counts=True)
        if (counts > 1).sum() < 2 * FOLDS:
            raise UserError(f"Verification needs at least {2 * FOLDS} people with two photos each.")
        order = np.lexsort((random.random(len(names)), counts > 1))
        folds = (np.argsort(order) % FOLDS)[groups]
        first, second = np.nonzero(np.triu(groups[:, None] == groups, 1))
        strangers = [
            random.choice(np.flatnonzero((folds == folds[row]) & (groups != groups[row])))
            for row in first
        ]
        first = np.tile(first, 2)
        return cls(groups, first, np.concatenate([second, strangers]), folds[first])

    @property
    def same(self) -> np.ndarray:
        return self.people[self.first] == self.people[self.second]


def choose_threshold(cosines: np.ndarray, same: np.ndarray) -> float:
    """Give the cut that decides the most pairs rightly."""
    order = np.argsort(cosines)
    gains = np.cumsum(np.where(same[order], -1, 1))[:-1]
    best = int(gains.argmax())
    return float(cosines[order[best : best + 2]].mean())


def verify_pairs(queries: np.ndarray, gallery: np.ndarray, pairs: Pairs, level: float) -> list[Row]:
    """Score unit embeddings of the same photos, a pair's first from one set and its second from
    the other. Each fold's threshold comes from the other nine."""

    def estimate(values: np.ndarray, chosen: np.ndarray | slice) -> Row:
        cell = estimate_over_people(values, pairs.people[pairs.first[chosen]], level, share=True)
        return cell | {"photos": len(queries), "pairs": len(values)}

    every = queries @ gallery.T
    cosines, same = every[pairs.first, pairs.second], pairs.same
    cuts = [
        choose_threshold(cosines[pairs.folds != n], same[pairs.folds != n]) for n in range(FOLDS)
    ]
    right = (cosines > np.array(cuts)[pairs.folds]) == same
    rows = [{"measure": "accuracy", **estimate(right.astype(float), slice(None))}]
    strangers = every[np.triu(pairs.people[:, None] != pairs.people)]
    for measure, rate in FALSE_ACCEPTS.items():
        accepted = cosines[same] > np.quantile(strangers, 1 - rate, method="higher")
        cell = estimate(accepted.astype(float), same)
        if len(strangers) * rate < 1:
            cell |= dict.fromkeys(["estimate", "low", "high", "standard_error"])
            cell["note"] = (
                f"A false-accept rate of {rate:g} needs {1 / rate:,.0f} pairs of strangers."
            )
        rows.append({"measure": measure, **cell})
    return rows
