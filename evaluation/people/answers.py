"""The table of answers that every statistic reads, and its arrays.

It has one row an answer, and these columns of text, which are empty where they do not apply:
`rater`, `item`, `stimulus` and `kind`; `left`, `right` and `choice` for preference; `condition`,
`same_person` and `answer` for identification. `included` and `simulated` are booleans,
`confidence` is a number or NaN, and each `attribute_*` describes the person pictured.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd

from evaluation.intervals import Clusters

ATTRIBUTE = "attribute_"


@dataclass(frozen=True)
class Answers:
    """Arrays with one entry an answer."""

    raters: np.ndarray
    faces: np.ndarray
    stimuli: np.ndarray
    names: list[str]  # the conditions, in alphabetical order

    def take(self, rows: np.ndarray) -> Self:
        arrays = {f.name: getattr(self, f.name)[rows] for f in fields(self) if f.name != "names"}
        return replace(self, **arrays)

    def cluster(self) -> Clusters:
        return Clusters(self.raters, self.faces)

    def split(self, groups: np.ndarray) -> Iterator[Self]:
        order = np.argsort(groups, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            if len(rows):
                yield self.take(rows)


@dataclass(frozen=True)
class Votes(Answers):
    left: np.ndarray
    right: np.ndarray
    left_score: np.ndarray  # 1 if the left was preferred, a half for a tie, else 0

    @property
    def pairs(self) -> np.ndarray:
        low, high = np.minimum(self.left, self.right), np.maximum(self.left, self.right)
        return low * len(self.names) + high

    @property
    def scores(self) -> np.ndarray:
        """Score the condition whose name comes first, whichever side it was on."""
        return np.where(self.left < self.right, self.left_score, 1 - self.left_score)

    @property
    def units(self) -> np.ndarray:
        return number_rows(self.faces, self.stimuli, self.pairs)

    @property
    def categories(self) -> np.ndarray:
        return (self.scores * 2).astype(int)


@dataclass(frozen=True)
class Judgments(Answers):
    conditions: np.ndarray
    same: np.ndarray  # whether the two photos show one person
    yes: np.ndarray  # whether the rater said so
    confidence: np.ndarray

    @property
    def units(self) -> np.ndarray:
        return number_rows(self.faces, self.stimuli, self.conditions, self.same)

    @property
    def categories(self) -> np.ndarray:
        return self.yes.astype(int)

    @property
    def ratings(self) -> np.ndarray:
        """Order answers from a sure no to a sure yes."""
        return np.where(self.yes, 1, -1) * (self.confidence + 0.5)


def number_rows(*columns: np.ndarray) -> np.ndarray:
    """Number each distinct combination of the columns."""
    numbers = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        numbers = pd.factorize(numbers * (int(column.max(initial=0)) + 1) + column, sort=True)[0]
    return numbers


def number_labels(*columns: pd.Series) -> tuple[list[np.ndarray], list[str]]:
    """Number labels alphabetically, so that the order of the rows changes no result."""
    factors = [pd.factorize(column) for column in columns]
    names = sorted({name for _, each in factors for name in each}, key=lambda n: (n.casefold(), n))
    index = pd.Index(names)
    return [index.get_indexer(list(each))[codes].astype(np.int64) for codes, each in factors], names


def number_common(frame: pd.DataFrame) -> list[np.ndarray]:
    return [number_labels(frame[name])[0][0] for name in ("rater", "item", "stimulus")]


def take_votes(frame: pd.DataFrame) -> Votes:
    raters, faces, stimuli = number_common(frame)
    (left, right), names = number_labels(frame["left"], frame["right"])
    score = (frame["choice"] == "left").to_numpy() + (frame["choice"] == "tie").to_numpy() / 2
    return Votes(raters, faces, stimuli, names, left, right, score)


def take_judgments(frame: pd.DataFrame) -> Judgments:
    raters, faces, stimuli = number_common(frame)
    (conditions,), names = number_labels(frame["condition"])
    same, yes = ((frame[name] == "yes").to_numpy() for name in ("same_person", "answer"))
    confidence = frame["confidence"].to_numpy(dtype=float)
    return Judgments(raters, faces, stimuli, names, conditions, same, yes, confidence)
