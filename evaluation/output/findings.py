"""Results as sentences, each with its direction."""

from itertools import product

from evaluation import ORIGINAL, Row, Tables
from evaluation.output.aims import Aims
from evaluation.output.layout import format_label, format_level, select
from evaluation.people.options import Analysis
from protection.partialface.records import LEAST_SQUARES

HEADLINE = {"protocol": "any", "context": "protected_query", "k": 10}
MAX_SENTENCES = 15
MOST = 0.5
OTHER_SEARCHES = {
    "farthest": "Looking at the least similar photos instead",
    "linking": "Searching among protected photos instead",
}


def quote(row: Row, level: float, flip: bool = False) -> str:
    def percent(key: str) -> str:
        value = 100 * (1 - row[key] if flip else row[key])
        nearly_all_or_none = 0 < min(value, 100 - value) < 1
        return f"{value:.{int(nearly_all_or_none)}f}%"

    if row["low"] is None:
        return f"{percent('estimate')} (no interval)"
    low, high = map(percent, ("high", "low") if flip else ("low", "high"))
    return f"{percent('estimate')} ({format_level(level)} interval {low} to {high})"


def name_photos(condition: str) -> str:
    return "unprotected photos" if condition == ORIGINAL else f"{condition} photos"


def judge_pair(row: Row, options: Analysis) -> str:
    flip = row["estimate"] < 0.5
    ahead, behind = (row["b"], row["a"]) if flip else (row["a"], row["b"])
    share, risk = quote(row, options.level, flip), 1 - options.level
    if row["p_holm"] is not None and row["p_holm"] < risk:
        return f"preferred {ahead} to {behind} as an avatar, in {share} of answers"
    verdict = f"showed no clear preference between {ahead} and {behind}"
    if row["p_equivalence"] is not None and row["p_equivalence"] < risk:
        verdict = f"liked {ahead} and {behind} equally, to within {100 * options.margin:g} points"
    return f"{verdict}: {ahead} had {share} of answers"


def judge_hit_rate(row: Row, tables: Tables, level: float) -> str:
    sentence = f"recognized the person in {quote(row, level)} of {name_photos(row['condition'])}"
    labels = {"condition": row["condition"], "measure": "hit_rate"}
    for change in select(tables["identification_difference"], **labels):
        if change["low"] is not None:
            verdict = "not clearly different from"
            if change["high"] < 0 or change["low"] > 0:
                verdict = "less often than in" if change["high"] < 0 else "more often than in"
            sentence += f", {verdict} unprotected photos"
    return sentence


def judge_hiding(row: Row, level: float) -> str:
    """A hit rate alone would not do: raters who see no face may always say no, or always yes."""
    sentence = f"were right in {quote(row, level)} of trials with {name_photos(row['condition'])}"
    if row["low"] is None:
        return sentence
    verdict = "better than guessing" if row["low"] > 0.5 else "not clearly better than guessing"
    return f"{sentence}, which should hide the face from them: {verdict}"


def state_people(tables: Tables, options: Analysis, aims: Aims) -> list[str]:
    hits = [row for row in select(tables["identification"], measure="hit_rate") if row["answers"]]
    judged = [(row, judge_hit_rate(row, tables, options.level)) for row in hits[:MAX_SENTENCES]]
    judged += [
        (row, judge_hiding(row, options.level))
        for row in select(tables["identification"], measure="accuracy")
        if row["condition"] in aims and row["estimate"] is not None
    ][:MAX_SENTENCES]
    judged += [(row, judge_pair(row, options)) for row in tables["preference"][:MAX_SENTENCES]]
    return [f"{'Simulated raters' if row['simulated'] else 'Raters'} {s}." for row, s in judged]


def choose_machine_rows(tables: Tables) -> tuple[list[Row], str]:
    """Give each condition's headline recall, and say whose it is."""
    if rows := select(tables["transfer_recall"], **HEADLINE):
        return rows, f"held-out {rows[0]['recognizers']}"
    name = tables["recall"][0]["recognizer"]
    return select(tables["recall"], recognizer=name, **HEADLINE), f"{name}, not held out"


def state_other_searches(tables: Tables, headlines: list[Row], level: float) -> list[str]:
    """Name each search that clearly does better against a condition than the usual one."""
    sentences = []
    for headline, (table, words) in product(headlines, OTHER_SEARCHES.items()):
        rows = [
            row
            for row in select(tables.get(table, []), condition=headline["condition"])
            if row["low"] is not None and row.get("protocol", "any") == "any"
        ]
        best = max(rows, key=lambda row: (row["held_out"], row["estimate"]), default=None)
        if best and headline["high"] is not None and best["low"] > headline["high"]:
            sentences.append(
                f"{words}, {format_label(best, 'recognizer')} found the person in"
                f" {quote(best, level)} of {name_photos(best['condition'])}."
            )
    return sentences


def choose_service_rows(tables: Tables, aims: Aims) -> dict[str, Row]:
    """Give the recall of each recognizer that is meant to know a condition's faces."""
    return {
        name: row
        for name, aim in aims.items()
        for row in select(tables["recall"], condition=name, recognizer=aim.service, **HEADLINE)
        if row["photos"]
    }


def judge_recovery(scheme: str, attack: str, row: Row, level: float) -> str:
    found = f"ordinary machines found the person in {quote(row, level)} of the faces that"
    found += f" {attack} recovered from the channels"
    if row["low"] is not None and row["low"] > MOST:
        return f"The {scheme} scheme is broken by this attack: {found}."
    return f"Under the {scheme} scheme, {found}."


def state_aims(tables: Tables, rows: list[Row], level: float, aims: Aims) -> list[str]:
    sentences = [
        f"The service {row['recognizer']}, which is meant to, found the person in"
        f" {quote(row, level)} of {name_photos(name)}"
        + (", given their channels." if aims[name].sends_channels else ".")
        for name, row in choose_service_rows(tables, aims).items()
    ]
    for row in rows:
        if (aim := aims.get(row["condition"])) and aim.scheme and aim.attack and row["photos"]:
            sentences.append(judge_recovery(aim.scheme, aim.attack, row, level))
    solved = {aim.scheme for aim in aims.values() if aim.attack == LEAST_SQUARES}
    if untested := {aim.scheme for aim in aims.values()} - solved - {None, "ppfr-fd"}:
        sentences.append(
            f"These results do not show that {' or '.join(sorted(map(str, untested)))} is safe."
            " Whoever has the key can recover the face by least squares, which this study left out."
        )
    return sentences


def state_machines(tables: Tables, level: float, aims: Aims) -> list[str]:
    rows, who = choose_machine_rows(tables)
    sentences = [
        f"Machines ({who}) found the person in {quote(row, level)} of"
        f" {name_photos(row['condition'])}."
        for row in rows
        if row["photos"]
    ]
    if sentences:
        sentences.append(f"Found means among the first ten of {rows[0]['gallery']:,} photos.")
        hiding = [row for row in rows if row["condition"] not in aims]
        sentences += state_other_searches(tables, hiding, level)
        sentences += state_aims(tables, rows, level, aims)
    else:
        sentences.append("There is no recall, since it needs two photos of a person.")
    if not tables["transfer_recall"]:
        sentences.append(
            "No recognizer was held out, so this study says nothing about whether the protection"
            " transfers to other recognizers."
        )
    return sentences
