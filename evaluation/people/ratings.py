"""Reading a ratings table from any tool, and naming each row that is wrong."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd

from evaluation.people.answers import ATTRIBUTE
from evaluation.people.sheets import map_labels, plain_text, read_sheet, tidy_name, unify_spelling
from protection.errors import UserError, suggest

COMMON = ("rater", "item")
TASKS = {
    "preference": ("left", "right", "choice"),
    "identification": ("condition", "same_person", "answer"),
}
DEFAULTS = {
    "stimulus": "",
    "confidence": "",
    "kind": "scored",
    "included": "yes",
    "simulated": "no",
}
COLUMNS = (*COMMON, *TASKS["preference"], *TASKS["identification"], *DEFAULTS)
YES_NO = {"yes": "y true t 1 1.0 same", "no": "n false f 0 0.0 different"}
WORDS = {  # each column's values, with their other spellings
    "choice": {"left": "l", "right": "r", "tie": "draw neither equal no_preference"},
    "kind": dict.fromkeys(["scored", "practice", "attention", "gold", "repeat"], ""),
    **dict.fromkeys(["same_person", "answer", "included", "simulated"], YES_NO),
}
MAX_LISTED = 10
MAX_CONFIDENCE = 100


def read_ratings(path: Path, renamed: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Give the table that `evaluation.people.answers` describes. `renamed` maps ours to theirs."""
    theirs = {tidy_name(ours): tidy_name(name) for ours, name in (renamed or {}).items()}
    for ours in theirs:
        if ours not in COLUMNS and not ours.startswith(ATTRIBUTE):
            raise UserError(f"--column: '{ours}' is not a column. {suggest(ours, COLUMNS)}")
    sources = {name: name for name in COLUMNS if name not in theirs.values()} | theirs

    def rate_header(names: Sequence[str]) -> float:
        """Give the share of a task's columns that a row names."""
        found = [sum(sources.get(n) in names for n in COMMON + each) for each in TASKS.values()]
        return max(found) / 5

    sheet = read_sheet(path, rate_header)
    sources |= {name: name for name in sheet.columns if name.startswith(ATTRIBUTE)}
    for ours, name in sources.items():
        if list(sheet.columns).count(name) > 1:
            raise UserError(f"{path} has two columns named '{name}'.")
        if ours in theirs and name not in sheet:
            raise UserError(f"{path} has no column '{name}'. {suggest(name, sheet.columns)}")
    frame = pd.DataFrame({ours: sheet[name] for ours, name in sources.items() if name in sheet})
    tasks = [task for task, names in TASKS.items() if {*COMMON, *names} <= set(frame)]
    if not tasks:
        raise UserError(describe_missing(path, set(frame), list(sheet.columns)))
    return check_rows(path, frame, tasks)


def describe_missing(path: Path, ours: set[str], found: list[str]) -> str:
    task = max(TASKS, key=lambda name: len(ours & set(TASKS[name])))
    missing = [name for name in COMMON + TASKS[task] if name not in ours]
    return (
        f"{path} lacks the column '{missing[0]}'. A table of {task} needs"
        f" {', '.join(COMMON + TASKS[task])}; this one has {', '.join(found)[:300]}."
        f" If it goes by another name, pass --column {missing[0]}=NAME."
    )


def check_rows(path: Path, frame: pd.DataFrame, tasks: list[str]) -> pd.DataFrame:
    unused = {name for task in TASKS if task not in tasks for name in TASKS[task]}
    for name in COLUMNS:
        if name not in frame or name in unused:
            frame[name] = pd.Series(DEFAULTS.get(name, ""), frame.index, dtype="category")
    unify_spelling(frame, ["left", "right", "condition"])
    voted = (frame[list(TASKS["preference"])] != "").any(axis=1) | (tasks == ["preference"])
    applies = dict.fromkeys(TASKS["preference"], voted)
    applies |= dict.fromkeys(TASKS["identification"], ~voted)
    problems: list[tuple[int, str]] = []

    def blame(name: str, wrong: pd.Series, problem: str) -> None:
        values = frame[name][wrong & applies.get(name, True)].head(MAX_LISTED + 1)
        for row, value in zip(values.index, values, strict=True):
            problems.append(
                (row, f"{name} '{value:.60}' {problem}" if value else f"{name} is empty")
            )

    for name in *COMMON, "left", "right", "condition":
        blame(name, frame[name] == "", "")
    for name, words in WORDS.items():
        spellings = {other: word for word, more in words.items() for other in [word, *more.split()]}
        read = map_labels(frame[name], lambda text, s=spellings: s.get(tidy_name(text), ""))  # type: ignore[misc]
        blame(name, read == "", f"should be {' or '.join(words)}")
        frame[name] = read
    same = frame["left"].to_numpy() == frame["right"].to_numpy()
    scored = frame["kind"].isin(["scored", "repeat"])
    blame("right", scored & same & (frame["left"] != ""), "is also on the left")
    typed = map_labels(
        frame["confidence"], lambda text: "" if text.upper() in ("NA", "N/A", "NAN") else text
    )
    numbers = pd.to_numeric(typed.cat.categories.str.replace(",", "."), errors="coerce")
    confidence = np.asarray(numbers, dtype=float)[typed.cat.codes]
    valid = (confidence >= 0) & (confidence <= MAX_CONFIDENCE)
    blame("confidence", (typed != "") & ~valid & ~voted, f"should be from 0 to {MAX_CONFIDENCE}")
    if problems:
        lines = [
            f"{path}, row {row}: {problem}." for row, problem in sorted(problems, key=itemgetter(0))
        ]
        more = ["Further rows are wrong too."] * (len(lines) > MAX_LISTED)
        raise UserError("\n".join(lines[:MAX_LISTED] + more))
    for name in COMMON:
        unify_spelling(frame, [name], plain_text)  # Ids may differ in letter case alone.
        require_one_case(path, name, frame[name])
    for name in frame.columns:
        if name.startswith(ATTRIBUTE):
            unify_spelling(frame, [name])
    flags = {name: frame[name] == "yes" for name in ("included", "simulated")}
    return frame.assign(confidence=confidence.round(2), **flags)


def require_one_case(path: Path, name: str, column: pd.Series) -> None:
    seen: dict[str, str] = {}
    for label in column.unique():
        first = seen.setdefault(label.casefold(), label)
        if first != label:
            raise UserError(
                f"{path}, row {(column == label).idxmax()}: {name} '{label}' differs from '{first}'"
                " only in letter case. Spell them alike if they are one, or rename one."
            )
