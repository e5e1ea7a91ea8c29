"""How often the 95% intervals hold the truth, in simulated studies with known effects.

python -m benchmarks.coverage [--studies 1000]
"""

import argparse
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from evaluation.people.agreement import Panel
from evaluation.people.answers import Judgments, Votes
from evaluation.people.identification import tabulate_identification
from evaluation.people.options import Analysis
from evaluation.people.paired import fit_paired, link_logit
from evaluation.people.preference import tabulate_preference
from evaluation.people.scale import Comparisons, estimate_worths

WORTHS = np.array([0.5, 0.0, -0.5])
PAIRS = np.array([(0, 1), (0, 2), (1, 2)])
RATER_SD, FACE_SD = 0.6, 1.0
SAME_LOGIT, DIFFERENT_LOGIT = 1.8, -1.4
POINTS, WEIGHTS = np.polynomial.hermite_e.hermegauss(61)
WEIGHTS = WEIGHTS / WEIGHTS.sum()


@dataclass(frozen=True)
class Design:
    name: str
    raters: int
    faces: int
    seen: float = 1.0  # the chance that a rater meets a face in a cell
    uneven: bool = False  # whether that chance differs between raters and between faces
    tie_band: float = 0.4

    def meet(self, random: np.random.Generator, cells: int) -> tuple[np.ndarray, ...]:
        chance = np.full((self.raters, self.faces, cells), self.seen)
        if self.uneven:
            chance *= random.uniform(0.2, 1.8, (self.raters, 1, 1))
            chance *= random.uniform(0.2, 1.8, (1, self.faces, 1))
        return np.nonzero(random.random(chance.shape) < chance)


DESIGNS = [
    Design("crossed, no ties", 3, 40, tie_band=0),
    Design("crossed", 3, 40),
    Design("crossed", 5, 130),
    Design("crossed", 10, 40),
    Design("crossed", 30, 40),
    Design("incomplete", 10, 60, 0.4),
    Design("incomplete", 30, 20, 0.4),
    Design("incomplete", 200, 100, 0.08),
    Design("unbalanced", 8, 40, 0.5, uneven=True),
    Design("unbalanced", 50, 60, 0.2, uneven=True),
]


def draw_votes(design: Design, random: np.random.Generator) -> Votes:
    """Each rater and each face has its own taste for each condition."""
    raters, faces, pairs = design.meet(random, len(PAIRS))
    left, right = random.permuted(PAIRS[pairs], axis=1).T
    tastes = random.normal(0, RATER_SD / np.sqrt(2), (design.raters, 3))
    suits = WORTHS + random.normal(0, FACE_SD / np.sqrt(2), (design.faces, 3))
    lead = tastes[raters, left] - tastes[raters, right] + suits[faces, left] - suits[faces, right]
    lead = lead + random.logistic(size=len(lead))
    score = ((lead > design.tie_band) * 1.0 + (lead > -design.tie_band)) / 2
    return Votes(raters, faces, faces * 0, ["a", "b", "c"], left, right, score)


def draw_judgments(design: Design, random: np.random.Generator) -> Judgments:
    raters, faces, same = design.meet(random, 2)
    logit = np.where(same, SAME_LOGIT, DIFFERENT_LOGIT)
    logit = logit + random.normal(0, RATER_SD, (design.raters, 2))[raters, same]
    logit = logit + random.normal(0, FACE_SD, (design.faces, 2))[faces, same]
    yes = random.random(len(logit)) < special.expit(logit)
    unrated = np.full(len(yes), np.nan)
    return Judgments(raters, faces, faces * 0, ["x"], faces * 0, same == 1, yes, unrated)


def list_outcomes(center: float, band: float) -> np.ndarray:
    """Give the chances of a loss, a tie and a win for each face, averaged over raters."""
    lead = center + FACE_SD * POINTS[:, None] + RATER_SD * POINTS
    win, not_loss = (special.expit(lead + shift) @ WEIGHTS for shift in (-band, band))
    return np.stack([1 - not_loss, not_loss - win, win], axis=1)


def compute_truth(design: Design) -> dict[str, float]:
    by_face = np.array([list_outcomes(WORTHS[a] - WORTHS[b], design.tie_band) for a, b in PAIRS])
    overall = WEIGHTS @ by_face
    differences = sparse.csr_array(np.eye(3)[PAIRS[:, 0]] - np.eye(3)[PAIRS[:, 1]])
    observed = np.mean(1 - (by_face**2).sum(axis=2) @ WEIGHTS)
    hits, alarms = (WEIGHTS @ list_outcomes(x, 0)[:, 2] for x in (SAME_LOGIT, DIFFERENT_LOGIT))
    share = overall[0] @ [0, 0.5, 1]
    return {
        "preference": share,
        "hit rate": hits,
        "scale": fit_paired([differences], overall, link_logit).values[0],
        "d'": special.ndtri(hits) - special.ndtri(alarms),
        "alpha": 1 - observed / np.mean(1 - (overall**2).sum(axis=1)),
        "binomial": share,
    }


def estimate_once(design: Design, random: np.random.Generator) -> dict[str, dict]:
    votes, judgments = draw_votes(design, random), draw_judgments(design, random)
    pair = tabulate_preference(votes.take(votes.pairs == 1), Analysis())["preference"][0]
    measures = tabulate_identification(judgments, 0.95)["identification"]
    panel = Panel(votes.raters, votes.faces, votes.units, votes.categories, votes.pairs)
    return {
        "preference": pair,
        "hit rate": measures[0],
        "scale": estimate_worths(votes, Comparisons(votes, 0.95), Analysis())[0],
        "d'": measures[3],
        "alpha": panel.estimate("krippendorff_alpha", 0.95),
        "binomial": {"low": pair["binomial_low"], "high": pair["binomial_high"]},
    }


def measure_coverage(design: Design, studies: int, seed: int) -> dict[str, float]:
    """Give each interval's coverage. A missing interval counts as a miss."""
    random, truth = np.random.default_rng(seed), compute_truth(design)
    covered = dict.fromkeys(truth, 0)
    for _ in range(studies):
        for name, row in estimate_once(design, random).items():
            covered[name] += row["low"] is not None and row["low"] <= truth[name] <= row["high"]
    return {name: count / studies for name, count in covered.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| Design | Raters x faces | Preference | Hit rate | Scale | d' | Alpha | Binomial |")
    print("|---|---|" + "---:|" * 6)
    for design in DESIGNS:
        coverage = measure_coverage(design, options.studies, options.seed)
        cells = " | ".join(f"{100 * share:.1f}" for share in coverage.values())
        print(f"| {design.name} | {design.raters} x {design.faces} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
