"""Each rater's checks, and who the study's rules exclude from the analysis."""

import operator

import pandas as pd

from evaluation import Row
from studies.models import Rater
from studies.spec.tasks import Exclude

RULES = {  # each rule's measure, and how a rater breaks it
    "max_failed_attention": ("failed_attention", operator.gt, "failed attention checks"),
    "min_gold_accuracy": ("gold_accuracy", operator.lt, "missed gold trials"),
    "min_consistency": ("consistency", operator.lt, "inconsistent"),
    "min_median_ms": ("median_ms", operator.lt, "too fast"),
}
MEASURES = ["answers", *(measure for measure, *_ in RULES.values()), "min_shown_px"]


def measure_raters(answers: pd.DataFrame) -> dict[str, Row]:
    kind, raters = answers["kind"], answers["rater"]
    right = (answers["choice"] + answers["answer"]) == answers["expected"]
    # A repeat changes sides, so it is compared by the condition chosen.
    left_first = answers["left"] < answers["right"]
    screens = answers[["rater", "task", "stimulus", "reference", "condition"]].assign(
        low=answers["left"].where(left_first, answers["right"]),
        high=answers["right"].where(left_first, answers["left"]),
    )
    flipped = answers["choice"].map({"left": "right", "right": "left"}).fillna(answers["choice"])
    chosen = screens.assign(said=answers["choice"].where(left_first, flipped) + answers["answer"])
    twice = chosen[kind == "repeat"].merge(chosen[kind == "scored"], on=list(screens))
    measures = pd.DataFrame(
        {
            "answers": raters.value_counts(),
            "failed_attention": (~right & (kind == "attention")).groupby(raters).sum(),
            "gold_accuracy": right[kind == "gold"].groupby(raters).mean(),
            "consistency": (twice["said_x"] == twice["said_y"]).groupby(twice["rater"]).mean(),
            "median_ms": answers["response_ms"][kind == "scored"].groupby(raters).median(),
            "min_shown_px": answers["shown_px"].groupby(raters).min(),
        }
    )
    return measures.astype(object).where(measures.notna(), None).to_dict("index")


def find_exclusion(status: str, measures: Row, rules: Exclude) -> str:
    if status != Rater.Status.COMPLETE:
        return "did not finish"
    return "; ".join(
        reason
        for rule, (measure, breaks, reason) in RULES.items()
        if None not in (measures[measure], getattr(rules, rule))
        and breaks(measures[measure], getattr(rules, rule))
    )


def list_raters(raters: list[Rater], answers: pd.DataFrame, rules: Exclude) -> list[Row]:
    """Describe raters by pseudonym. Recruiters' ids are only in the payment lists."""
    measured = measure_raters(answers) if len(answers) else {}
    rows = []
    for rater in raters:
        measures = measured.get(rater.pseudonym) or dict.fromkeys(MEASURES) | {"answers": 0}
        exclusion = find_exclusion(rater.status, measures, rules)
        rows.append(
            {
                "rater": rater.pseudonym,
                "simulated": rater.kind == Rater.Kind.SIMULATED,
                "status": rater.status,
                "included": not exclusion,
                "exclusion": exclusion,
                "slot": rater.slot,
                **measures,
                "minutes": count_minutes(rater),
                **{f"screening_{n}": answer for n, answer in enumerate(rater.screening, 1)},
                "comment": rater.comment,
            }
        )
    return rows


def count_minutes(rater: Rater) -> float:
    return round(((rater.finished_at or rater.seen_at) - rater.started_at).total_seconds() / 60, 1)
