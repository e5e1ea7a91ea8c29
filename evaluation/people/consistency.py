"""How often each rater agrees with themselves, and with the other raters."""

import numpy as np
from statsmodels.stats.proportion import proportion_confint

from evaluation import Row
from evaluation.intervals import make_cell
from evaluation.people.agreement import Panel
from evaluation.people.answers import Judgments, Votes, number_rows


def tabulate_consistency(
    task: str, answers: Votes | Judgments, names: list[str], level: float
) -> list[Row]:
    """`answers` includes repeated trials. `names` has the raters, by their numbers."""
    units, categories = answers.units, answers.categories
    panel = Panel(answers.raters, answers.faces, units, categories)
    first = panel.rows[number_rows(units, answers.raters)]
    again = np.flatnonzero(first != np.arange(len(first)))
    measures = {
        "with_self": (again, categories[again] == categories[first[again]]),
        "with_others": (panel.rows[panel.paired], 1 - panel.dissent[panel.paired]),
    }
    rows = []
    for measure, (used, agreed) in measures.items():
        raters, groups, counts = np.unique(
            answers.raters[used], return_inverse=True, return_counts=True
        )
        if not len(raters):
            continue
        sums = np.bincount(groups, agreed).clip(0, counts)
        met = np.unique(number_rows(groups, answers.faces[used]), return_index=True)[1]
        faces = np.bincount(groups[met])
        lows, highs = proportion_confint(sums, counts, 1 - level, "wilson")
        for n, rater in enumerate(raters):
            sizes = {"raters": 1, "faces": int(faces[n]), "answers": int(counts[n])}
            cell = make_cell(sums[n] / counts[n], (lows[n], highs[n]), sizes, "Wilson", "")
            rows.append({"rater": names[rater], "task": task, "measure": measure, **cell})
    return rows
