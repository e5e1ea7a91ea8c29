"""From a table of answers to every table of results."""

import numpy as np
import pandas as pd

from evaluation import Row, Tables
from evaluation.people.agreement import STATISTICS, Panel
from evaluation.people.answers import (
    ATTRIBUTE,
    Judgments,
    Votes,
    number_labels,
    take_judgments,
    take_votes,
)
from evaluation.people.attributes import require_few_values
from evaluation.people.consistency import tabulate_consistency
from evaluation.people.identification import tabulate_identification
from evaluation.people.options import Analysis
from evaluation.people.preference import tabulate_preference
from evaluation.people.scale import tabulate_scale
from protection.errors import UserError

MAIN_TABLES = ("preference", "scale", "identification", "agreement")


def analyze_answers(frame: pd.DataFrame, options: Analysis) -> Tables:
    """Analyze the scored answers of included raters. See `answers` for the table's columns."""
    simulated = bool(frame["simulated"].any())
    if simulated and not frame["simulated"].all():
        raise UserError("The table mixes simulated raters with people. Analyze them apart.")
    scored = frame[frame["kind"] == "scored"]
    included = scored[scored["included"]]
    tables = tabulate_answers(included, options)
    if len(included) < len(scored):
        everyone = tabulate_answers(scored, options)
        tables |= {f"{name}_unfiltered": everyone[name] for name in MAIN_TABLES}
    tables |= tabulate_attributes(included, options)
    tables["consistency"] = []
    asked = frame[frame["kind"].isin(["scored", "repeat"])]
    for task, part in split_tasks(asked).items():
        if len(part):
            answers = take_votes(part) if task == "preference" else take_judgments(part)
            names = number_labels(part["rater"])[1]
            tables["consistency"] += tabulate_consistency(task, answers, names, options.level)
    return {name: [row | {"simulated": simulated} for row in rows] for name, rows in tables.items()}


def split_tasks(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    voted = frame["choice"] != ""
    return {"preference": frame[voted], "identification": frame[~voted]}


def tabulate_answers(frame: pd.DataFrame, options: Analysis) -> Tables:
    parts = split_tasks(frame)
    votes, judgments = take_votes(parts["preference"]), take_judgments(parts["identification"])
    return {
        **tabulate_preference(votes, options),
        **tabulate_scale(votes, options),
        **tabulate_identification(judgments, options.level),
        "agreement": tabulate_agreement(votes, judgments, options.level),
    }


def tabulate_agreement(votes: Votes, judgments: Judgments, level: float) -> list[Row]:
    rows = []

    def add(task: str, panel: Panel, statistics: tuple[str, ...]) -> None:
        for statistic in statistics:
            rows.append({"task": task, "statistic": statistic, **panel.estimate(statistic, level)})

    if len(votes.raters):
        panel = Panel(votes.raters, votes.faces, votes.units, votes.categories, votes.pairs)
        add("preference", panel, STATISTICS)
    if len(judgments.raters):
        panel = Panel(judgments.raters, judgments.faces, judgments.units, judgments.categories)
        add("identification", panel, STATISTICS)
    rated = judgments.take(np.isfinite(judgments.confidence))
    if len(rated.raters):
        panel = Panel(rated.raters, rated.faces, rated.units, rated.ratings, ordinal=True)
        add("confidence", panel, ("krippendorff_alpha",))
    return rows


def tabulate_attributes(frame: pd.DataFrame, options: Analysis) -> Tables:
    tables: Tables = {}
    for column in [name for name in frame.columns if name.startswith(ATTRIBUTE)]:
        attribute = column.removeprefix(ATTRIBUTE)
        values = [value for value in number_labels(frame[column])[1] if value]
        require_few_values(attribute, len(values))
        for value in values:
            parts = split_tasks(frame[frame[column] == value])
            found = tabulate_preference(take_votes(parts["preference"]), options)
            found |= tabulate_identification(take_judgments(parts["identification"]), options.level)
            for name in "preference", "identification":
                rows = [{"attribute": attribute, "value": value, **row} for row in found[name]]
                tables.setdefault(f"{name}_by_attribute", []).extend(rows)
    return tables
