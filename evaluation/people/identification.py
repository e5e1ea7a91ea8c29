"""Signal detection for the same-person task (Macmillan and Creelman 2005)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from evaluation import ORIGINAL, Row, Tables
from evaluation.intervals import (
    TWO_WAY_T,
    TWO_WAY_WILSON,
    Clusters,
    bound_mean,
    bound_share,
    estimate_share,
    make_cell,
    mean_influence,
)
from evaluation.people.answers import Judgments
from evaluation.people.preference import bound_binomial

NUDGED = "A rate of 0 or 1 was moved by half an answer."
ONE_SIDED = "It needs both same-person and different-person trials."


@dataclass(frozen=True)
class Linear:
    """An estimate with each answer's influence on it, so that estimates can be combined."""

    value: float
    influence: np.ndarray
    raters: np.ndarray
    faces: np.ndarray
    floor: float  # its variance if answers were independent
    note: str = ""

    def mix(self, weight: float, other: "Linear", other_weight: float) -> "Linear":
        return Linear(
            weight * self.value + other_weight * other.value,
            np.concatenate([weight * self.influence, other_weight * other.influence]),
            np.concatenate([self.raters, other.raters]),
            np.concatenate([self.faces, other.faces]),
            weight**2 * self.floor + other_weight**2 * other.floor,
            self.note or other.note,
        )

    def to_cell(self, level: float, limit: float = np.inf) -> Row:
        clusters, bounds = Clusters(self.raters, self.faces), None
        if not clusters.obstacle:
            spread = clusters.spread(self.influence).at_least(self.floor)
            low, high = bound_mean(self.value, spread, level)
            bounds = max(low, -limit), min(high, limit)
        note = f"{clusters.obstacle} {self.note}".strip()
        return make_cell(self.value, bounds, clusters.counts, TWO_WAY_T, note)


def linearize_rate(values: np.ndarray, answers: Judgments) -> Linear:
    padded = (values.sum() + 1) / (len(values) + 2)  # A unanimous rate is still uncertain.
    floor = padded * (1 - padded) / len(values)
    return Linear(values.mean(), mean_influence(values), answers.raters, answers.faces, floor)


def linearize_probit(values: np.ndarray, answers: Judgments) -> Linear:
    edge = 0.5 / len(values)
    rate = float(np.clip(values.mean(), edge, 1 - edge))
    z = float(special.ndtri(rate))
    slope = np.sqrt(2 * np.pi) * np.exp(z**2 / 2)
    floor = slope**2 * rate * (1 - rate) / len(values)
    note = "" if np.ptp(values) else NUDGED
    return Linear(z, slope * mean_influence(values), answers.raters, answers.faces, floor, note)


def list_rates(answers: Judgments) -> dict[str, tuple[np.ndarray, Judgments]]:
    same, different = answers.take(answers.same), answers.take(~answers.same)
    return {
        "hit_rate": (same.yes * 1.0, same),
        "false_alarm_rate": (different.yes * 1.0, different),
        "accuracy": ((answers.yes == answers.same) * 1.0, answers),
    }


def linearize_measures(answers: Judgments) -> dict[str, Linear]:
    rates = {name: rate for name, rate in list_rates(answers).items() if len(rate[0])}
    measures = {name: linearize_rate(*rate) for name, rate in rates.items()}
    if "hit_rate" in rates and "false_alarm_rate" in rates:
        hits, alarms = (linearize_probit(*rates[name]) for name in ("hit_rate", "false_alarm_rate"))
        measures |= {"d_prime": hits.mix(1, alarms, -1), "criterion": hits.mix(-0.5, alarms, -0.5)}
    return measures


def estimate_auc(answers: Judgments, level: float) -> Row:
    """Give the chance that a same-person trial is rated higher, with DeLong's (1988) influences."""
    clusters, ratings = answers.cluster(), answers.ratings
    if answers.same.all() or not answers.same.any():
        return make_cell(None, None, clusters.counts, TWO_WAY_WILSON, ONE_SIDED)
    placements, influence = np.empty(len(ratings)), np.empty(len(ratings))
    for side, sign in (answers.same, 1), (~answers.same, -1):
        own, others = sign * ratings[side], np.sort(sign * ratings[~side])
        below = np.searchsorted(others, own) + np.searchsorted(others, own, side="right")
        placements[side] = below / 2 / len(others)
        influence[side] = mean_influence(placements[side])
    area, bounds = float(placements[answers.same].mean()), None
    if not clusters.obstacle:
        spread = clusters.spread(influence).at_least(float(influence @ influence))
        bounds = bound_share(area, spread, min(answers.same.sum(), (~answers.same).sum()), level)
    return make_cell(area, bounds, clusters.counts, TWO_WAY_WILSON, clusters.obstacle)


def measure_condition(
    answers: Judgments, linear: dict[str, Linear], level: float
) -> dict[str, Row]:
    cells = {
        name: estimate_share(values, part.cluster(), level) | bound_binomial(values, level)
        for name, (values, part) in list_rates(answers).items()
    }
    for name in "d_prime", "criterion":
        if name in linear:
            cells[name] = linear[name].to_cell(level)
        else:
            cells[name] = make_cell(None, None, answers.cluster().counts, TWO_WAY_T, ONE_SIDED)
    rated = np.isfinite(answers.confidence)
    if rated.any():
        cells["auc"] = estimate_auc(answers.take(rated), level)
    return cells


def tabulate_identification(judgments: Judgments, level: float) -> Tables:
    parts = {judgments.names[p.conditions[0]]: p for p in judgments.split(judgments.conditions)}
    baseline = next((name for name in parts if name.casefold() == ORIGINAL), None)
    linear = {name: linearize_measures(part) for name, part in parts.items()}
    rows, differences = [], []
    for name in sorted(parts, key=lambda name: name != baseline):
        for measure, cell in measure_condition(parts[name], linear[name], level).items():
            rows.append({"condition": name, "measure": measure, **cell})
        for measure, own in linear[name].items():
            if baseline and name != baseline and measure in linear[baseline]:
                limit = np.inf if measure in ("d_prime", "criterion") else 1
                cell = own.mix(1, linear[baseline][measure], -1).to_cell(level, limit)
                differences.append({"condition": name, "measure": measure, **cell})
    return {"identification": rows, "identification_difference": differences}
