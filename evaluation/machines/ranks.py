"""Where a person's own photos stand when a gallery is searched, and the rates that follow."""

from dataclasses import dataclass

import numpy as np

SCORES_AT_ONCE = 64_000_000


@dataclass(frozen=True)
class Embedded:
    vectors: np.ndarray  # N x D, of unit length
    people: np.ndarray  # N numbers; a confounder's is -1
    photos: np.ndarray  # N numbers; a protected photo has that of its original


@dataclass(frozen=True)
class Ranks:
    """One entry for each query and each mate: another photo of its person in the gallery."""

    queries: np.ndarray  # which query, counted from zero
    nearer: np.ndarray  # how many photos of the gallery are nearer than the mate
    people: np.ndarray  # of each query
    photos: np.ndarray  # of each query
    sizes: np.ndarray  # of each query's gallery

    def best(self) -> np.ndarray:
        best = self.sizes.copy()
        np.minimum.at(best, self.queries, self.nearer)
        return best

    def average(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.queries, values) / np.bincount(self.queries)

    def recall(self, protocol: str, k: int) -> np.ndarray:
        return (self.best() < k) * 1.0 if protocol == "any" else self.average(self.nearer < k)

    def found_farthest(self, k: int) -> np.ndarray:
        """Say whether any mate is among the k least similar photos."""
        return (self.average(self.nearer >= self.sizes[self.queries] - k) > 0) * 1.0

    def percentage(self, protocol: str) -> np.ndarray:
        return (self.best() if protocol == "any" else self.average(self.nearer)) / self.sizes


def rank_mates(queries: Embedded, gallery: Embedded) -> Ranks:
    """Rank exactly. A query's own photo is left out, and a query without a mate is dropped."""
    # Ties fall by lot, so that identical photos are found by chance and no more.
    lots = np.random.default_rng(0).permutation(len(gallery.people))
    order = np.argsort(gallery.people, kind="stable")
    starts = np.searchsorted(gallery.people[order], queries.people)
    ends = np.searchsorted(gallery.people[order], queries.people, side="right")
    which: list[int] = []
    nearer: list[int] = []
    asked: list[int] = []
    sizes: list[int] = []
    step = max(1, SCORES_AT_ONCE // max(1, len(order)))
    for first in range(0, len(starts), step):
        block = queries.vectors[first : first + step] @ gallery.vectors.T
        for query, scores in enumerate(block, first):
            columns = order[starts[query] : ends[query]]
            own = gallery.photos[columns] == queries.photos[query]
            if own.all():
                continue
            scores[columns[own]] = -np.inf
            for mate in columns[~own]:
                tied = lots[scores == scores[mate]] < lots[mate]
                nearer.append(int(np.count_nonzero(scores > scores[mate]) + tied.sum()))
                which.append(len(asked))
            asked.append(query)
            sizes.append(len(scores) - own.sum())
    fields = which, nearer, queries.people[asked], queries.photos[asked], sizes
    return Ranks(*(np.array(values, dtype=int) for values in fields))
