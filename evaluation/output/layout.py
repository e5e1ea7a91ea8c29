"""Tables as people read them: titles, percentages, and each interval beside its estimate."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from evaluation import Row, Tables

EMPTY = "\N{EN DASH}"
SIMULATED = "simulated raters, not people"
TITLES = {
    "preference": "Preference: share of answers for the first, a tie counting half",
    "preference_shares": "Preference: wins, ties and losses of the first",
    "scale": "Preference scale, with a mean of zero",
    "side_bias": "Bias toward the left",
    "identification": "Identification by raters",
    "identification_difference": "Identification: difference from the originals",
    "agreement": "Agreement between raters",
    "consistency": "Consistency of each rater",
    "recall": "Recall: how often a recognizer finds the person among its first k",
    "percentage": "Percentage: share of the gallery that is nearer than the person",
    "transfer_recall": "Transfer recall: Recall@10 of the held-out recognizers",
    "farthest": "Farthest first: how often the person is among the 10 least similar photos",
    "linking": "Linking: Recall@10 of protected photos among protected photos",
    "quality": "Image quality on the face crop",
    "calibration": "Calibration: transfer recall at the strength chosen, on other people",
    "verification": "Verification: ten-fold accuracy on balanced pairs, and true-accept rates",
    "recovery": "Recovery: how like the original a recovered face is, and whether it is recognized",
}
VARIANTS = {"_unfiltered": ", without exclusions", "_by_attribute": ", by attribute"}
WORDS = {
    "k": "k",
    "a": "First",
    "b": "Second",
    "hit_rate": "Hit rate",
    "false_alarm_rate": "False alarms",
    "d_prime": "d'",
    "auc": "AUC",
    "krippendorff_alpha": "Krippendorff's alpha",
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac1": "Gwet's AC1",
    "percent": "Raw agreement",
    "lpips": "LPIPS",
    "ssim": "SSIM",
    "psnr": "PSNR, dB",
    "p_holm": "p, Holm",
    "p_equivalence": "p, equivalence",
    "tar_at_1e-3": "TAR at FAR 1e-3",
    "tar_at_1e-4": "TAR at FAR 1e-4",
    "recall_at_1": "Recall@1",
    "with_self": "With themselves",
}
NOT_RATES = {"d_prime", "criterion", "auc", "left_log_odds", "lpips", "ssim", "psnr"}
NOT_RATES |= {"krippendorff_alpha", "fleiss_kappa", "gwet_ac1"}
OWN_WORDS = {"measure", "statistic", "context", "task", "outcome"}  # Other labels are the user's.
COUNTS = ("raters", "faces", "answers", "people", "photos", "undetected", "missing")
ACROSS = {"recall": "k", "preference_shares": "outcome", "quality": "measure"}
ACROSS |= {"verification": "measure", "recovery": "measure"}


@dataclass(frozen=True)
class Sheet:
    name: str
    title: str
    columns: list[str]
    rows: list[list[str]]
    labels: int  # how many columns, from the left, hold text
    notes: list[str] = field(default_factory=list)


def spell(word: str) -> str:
    return WORDS.get(word, word.replace("_", " ").capitalize())


def format_cell(row: Row, rate: bool = True) -> str:
    def number(key: str) -> str:
        digits = 3 if row.get("measure") in ("lpips", "ssim", "auc") else 2
        return f"{100 * row[key]:z.1f}" if rate else f"{row[key]:z.{digits}f}"

    if row["estimate"] is None:
        return EMPTY
    interval = "" if row["low"] is None else f" [{number('low')}, {number('high')}]"
    return f"{number('estimate')}{'%' * rate}{interval}"


def format_p(p: float | None) -> str:
    return EMPTY if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def format_level(level: float) -> str:
    return f"{100 * level:g}%"


def format_label(row: Row, key: str) -> str:
    if key == "recognizer" and row.get("held_out"):
        return f"{row[key]} (held out)"
    if key == "target":
        return f"{100 * row[key]:.1f}%"
    return spell(row[key]) if key in OWN_WORDS else str(row[key])


def list_notes(rows: Sequence[Row], level: float) -> list[str]:
    methods = " / ".join(dict.fromkeys(row["method"] for row in rows))
    notes = [f"Brackets hold {format_level(level)} intervals: {methods}."]
    if any(row.get("undetected") for row in rows):
        notes.append("A face that was not detected is scored with its original's alignment.")
    if processing := rows[0].get("processing"):
        notes.append(f"The photos under test were attacked after {processing}.")
    return notes + list(dict.fromkeys(row["note"] for row in rows if row["note"]))


def mark_simulated(title: str, rows: Iterable[Row]) -> str:
    return f"{title} ({SIMULATED})" if any(row.get("simulated") for row in rows) else title


def pivot(
    rows: Sequence[Row],
    down: Callable[[Row], tuple[str, ...]],
    across: Callable[[Row], str],
    cell: Callable[[Row], str] = format_cell,
) -> tuple[list[str], dict[tuple[str, ...], list[str]]]:
    """Give the heads of the columns, and each line's cells."""
    heads = list(dict.fromkeys(map(across, rows)))
    lines: dict[tuple[str, ...], dict[str, str]] = {}
    for row in rows:
        lines.setdefault(down(row), {})[across(row)] = cell(row)
    return heads, {key: [cells.get(head, EMPTY) for head in heads] for key, cells in lines.items()}


def lay_out(name: str, rows: Sequence[Row], level: float, fixed: Sequence[str] = ()) -> Sheet:
    """The keys before `estimate` are its labels; `fixed` ones go in the title."""
    suffix = next((each for each in VARIANTS if name.endswith(each)), "")
    base = name.removesuffix(suffix)
    keys, across = list(rows[0]), ACROSS.get(base)
    hidden = "held_out", across, *fixed
    labels = [key for key in keys[: keys.index("estimate")] if key not in hidden]
    title = TITLES[base] + VARIANTS.get(suffix, "")
    title += "".join(f"; {key}: {format_label(rows[0], key).lower()}" for key in fixed)
    tests = [key for key in ("p_holm", "p_equivalence") if key in keys]
    counts = [key for key in COUNTS if any(row.get(key) for row in rows)]

    def down(row: Row) -> tuple[str, ...]:
        return tuple(format_label(row, key) for key in labels)

    def head(row: Row) -> str:
        return f"k = {row['k']}" if across == "k" else spell(row[across] if across else "estimate")

    def cell(row: Row) -> str:
        kind = row.get("measure") or row.get("statistic")
        return format_cell(row, rate=base != "scale" and kind not in NOT_RATES)

    heads, lines = pivot(rows, down, head, cell)
    tails = {
        down(row): [format_p(row[key]) for key in tests]
        + [f"{row[key]:,}" if key in row else EMPTY for key in counts]
        for row in rows
    }
    return Sheet(
        name,
        mark_simulated(title, rows),
        [*map(spell, labels), *heads, *map(spell, tests + counts)],
        [[*key, *cells, *tails[key]] for key, cells in lines.items()],
        len(labels),
        list_notes(rows, level),
    )


def lay_out_all(tables: Tables, level: float) -> list[Sheet]:
    sheets = []
    for name, rows in tables.items():
        fixed = ("protocol", "context") if name == "recall" else ()  # One would be too wide.
        parts: dict[tuple[str, ...], list[Row]] = {}
        for row in rows:
            parts.setdefault(tuple(row[key] for key in fixed), []).append(row)
        sheets += [lay_out(name, part, level, fixed) for part in parts.values()]
    return sheets


def select(rows: Iterable[Row], **labels: object) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in labels.items())]


def lay_out_recall_summary(tables: Tables, level: float) -> Sheet:
    rows = select(tables["recall"], context="protected_query", k=10)
    heads, lines = pivot(
        rows,
        lambda row: (row["condition"], row["protocol"]),
        lambda row: format_label(row, "recognizer"),
    )
    title = f"Recall@10 of protected photos, in a gallery of {rows[0]['gallery']:,}"
    body = [[*key, *cells] for key, cells in lines.items()]
    notes = list_notes(rows, level)
    notes.insert(0, "'any' finds any photo of the person; 'mate' finds one given photo.")
    return Sheet("recall_summary", title, ["Condition", "Protocol", *heads], body, 2, notes)
