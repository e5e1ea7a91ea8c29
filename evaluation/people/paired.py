"""Maximum likelihood for paired comparisons: Bradley-Terry, Davidson (1970) and Thurstone.

A cell is an ordered pair of conditions, with counts of three outcomes: the left lost, tied, won.
A link gives, for each cell, each outcome's score and the information, in terms of the cell's
predictors: the left's advantage and, for Davidson, the tie parameter.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

LEFT_SCORES = np.array([0, 0.5, 1])
JOD = float(special.ndtri(0.75))  # One unit is a difference that 75% of answers favor.
MAX_STEPS = 200
MAX_PREDICTOR = 16

# From predictors, D x cells, to scores, D x cells x 3, and information, D x D x cells.
Link = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Unbounded(ArithmeticError):
    """No finite estimate exists, as when a condition wins every comparison."""


def link_logit(predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    chance = special.expit(predictors)
    return LEFT_SCORES - chance[..., None], (chance * (1 - chance))[None]


def link_jod(predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    z = predictors * JOD
    chance, slope = special.ndtr(z), JOD * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    weight = slope / (chance * special.ndtr(-z))
    return (LEFT_SCORES - chance[..., None]) * weight[..., None], (weight * slope)[None]


def link_davidson(predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    features = np.array([LEFT_SCORES - 0.5, [0, 1, 0]])
    chances = special.softmax(predictors.T @ features, axis=1)
    scores = features[:, None] - (features @ chances.T)[..., None]
    return scores, np.einsum("aco,bco,co->abc", scores, scores, chances)


@dataclass(frozen=True)
class Fit:
    values: np.ndarray
    covariance: np.ndarray  # if answers were independent
    designs: list[sparse.csr_array]
    scores: np.ndarray

    def influence(self, parameter: int) -> np.ndarray:
        """Give what one answer adds to a parameter, for each cell and outcome."""
        pulls = np.array([design @ self.covariance[parameter] for design in self.designs])
        return np.einsum("dc,dco->co", pulls, self.scores)


def fit_paired(designs: list[sparse.csr_array], counts: np.ndarray, link: Link) -> Fit:
    """Fit by Fisher scoring. The pseudo-inverse keeps the mean of the worths at zero."""
    values, totals = np.zeros(designs[0].shape[1]), counts.sum(axis=1)
    for _ in range(MAX_STEPS):
        predictors = np.array([design @ values for design in designs])
        scores, information = link(predictors)
        if np.abs(predictors).max() > MAX_PREDICTOR or information[0, 0].min() < 1e-12:
            break
        gradient = sum(x.T @ (s * counts).sum(axis=1) for x, s in zip(designs, scores, strict=True))
        curvature = sum(
            (x.T @ (y * (information[a, b] * totals)[:, None])).toarray()
            for a, x in enumerate(designs)
            for b, y in enumerate(designs)
        )
        covariance = np.linalg.pinv(curvature, rtol=1e-13, hermitian=True)
        step = covariance @ gradient
        if np.abs(step).max() < 1e-9:
            return Fit(values, covariance, designs, scores)
        values = values + step / max(1, np.abs(step).max() / 2)
    raise Unbounded
