"""How the collection of answers is going: balance, pace, checks, and estimates as they narrow."""

from typing import Any

import numpy as np
import pandas as pd

from evaluation import Row
from evaluation.output.layout import select
from evaluation.people.analysis import split_tasks
from evaluation.people.answers import take_judgments, take_votes
from evaluation.people.identification import tabulate_identification
from evaluation.people.options import Analysis
from evaluation.people.preference import tabulate_preference
from studies.models import Rater
from studies.reporting.results import Results

STAGES = 8


def measure_fieldwork(results: Results) -> dict[str, Any]:
    scored = results.answers[results.answers["kind"] == "scored"]
    finished = [row for row in results.raters if row["status"] == Rater.Status.COMPLETE]
    return {
        "level": results.level,
        "analyzed": sum(row["included"] for row in finished),
        "excluded": sum(not row["included"] for row in finished),
        "failed_checks": sum(bool(row["failed_attention"]) for row in results.raters),
        "minutes": float(np.median([row["minutes"] for row in finished])) if finished else None,
        "pace": measure_pace(scored),
        "balance": count_cells(scored[scored["status"] == Rater.Status.COMPLETE]),
        "estimates": trace_estimates(scored[scored["included"]], results.analysis),
    }


def measure_pace(scored: pd.DataFrame) -> list[Row]:
    rows = []
    for task, times in scored.groupby("task")["response_ms"]:
        low, median, high = np.quantile(times / 1000, [0.25, 0.5, 0.75]).tolist()
        rows.append(
            {"task": task, "median": median, "low": low, "high": high, "answers": len(times)}
        )
    return rows


def count_cells(scored: pd.DataFrame) -> list[Row]:
    """Count each condition's trials of the same and another person, and each pair's two sides."""
    parts = split_tasks(scored)
    shown = parts["identification"].value_counts(["condition", "same_person"]).to_dict()
    sides = parts["preference"].value_counts(["left", "right"]).to_dict()
    cells = [
        ("identification", name, [shown.get((name, same), 0) for same in ("yes", "no")])
        for name in sorted({name for name, _ in shown})
    ] + [
        ("preference", f"{a} | {b}", [sides.get(order, 0) for order in ((a, b), (b, a))])
        for a, b in sorted({tuple(sorted(pair)) for pair in sides})
    ]
    return [{"task": task, "label": label, "counts": counts} for task, label, counts in cells]


def list_rates(answers: pd.DataFrame, options: Analysis) -> dict[tuple[str, str], Row]:
    parts = split_tasks(answers)
    hits = tabulate_identification(take_judgments(parts["identification"]), options.level)
    votes = tabulate_preference(take_votes(parts["preference"]), options)
    return {
        ("identification", f"Recognized in {row['condition']} photos"): row
        for row in select(hits["identification"], measure="hit_rate")
    } | {("preference", f"{r['a']} preferred to {r['b']}"): r for r in votes["preference"]}


def trace_estimates(included: pd.DataFrame, options: Analysis) -> list[Row]:
    """Estimate each rate from the first few raters to finish, then from more, and from all."""
    order = included.groupby("rater")["stored_at"].max().sort_values().index
    if not len(order):
        return []
    counts = np.unique(np.geomspace(min(3, len(order)), len(order), STAGES).round().astype(int))
    stages = {
        count: list_rates(included[included["rater"].isin(order[:count])], options)
        for count in counts.tolist()
    }

    def pick(row: Row) -> Row:
        return {key: row[key] for key in ("estimate", "low", "high")}

    return [
        {
            "task": key[0],
            "label": key[1],
            **pick(row),
            "history": [
                {"raters": count, **pick(rates[key])}
                for count, rates in stages.items()
                if key in rates and rates[key]["low"] is not None
            ],
        }
        for key, row in stages[len(order)].items()
        if row["estimate"] is not None
    ]
