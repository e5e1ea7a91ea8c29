"""Figures: people against machines, a forest plot of preferences, and recall curves."""

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from evaluation import ORIGINAL, Row, Tables
from evaluation.machines.recall import KS
from evaluation.output.aims import Aims
from evaluation.output.findings import choose_machine_rows, choose_service_rows
from evaluation.output.layout import SIMULATED, format_label, format_level, select

COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]  # Okabe and Ito's
MARKERS = "sD^vPX*"
MAX_PAIRS = 60
STYLE: Any = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # A condition's name is text, even with dollar signs.
    "svg.hashsalt": "facestudy",
    "pdf.fonttype": 42,
}
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
STYLE_LOCK = threading.Lock()  # matplotlib's style is global, and pages are drawn in threads.


@dataclass(frozen=True)
class Drawing:
    name: str
    caption: str
    files: dict[str, bytes]  # by format


def style_conditions(tables: Tables) -> dict[str, dict[str, Any]]:
    names = dict.fromkeys(r["condition"] for r in tables["recall"] if r["condition"] != ORIGINAL)
    return {ORIGINAL: {"color": "#555555", "marker": "o"}} | {
        name: {"color": COLORS[n % len(COLORS)], "marker": MARKERS[n % len(MARKERS)]}
        for n, name in enumerate(names)
    }


def measure_bar(row: Row) -> list[list[float]] | None:
    if row["low"] is None:
        return None
    return [[row["estimate"] - row["low"]], [row["high"] - row["estimate"]]]


def label_simulated(axes: Any, rows: Sequence[Row]) -> None:
    if any(row["simulated"] for row in rows):
        axes.set_title(SIMULATED.capitalize(), color="#a34700", loc="left", fontweight="bold")


def draw_headline(tables: Tables, aims: Aims) -> Figure | None:
    machines, who = choose_machine_rows(tables)
    found = {row["condition"]: row for row in machines if row["photos"]}
    services = choose_service_rows(tables, aims)
    found |= services
    hits = select(tables["identification"], measure="hit_rate")
    hits = [row for row in hits if row["answers"] and row["condition"] in found]
    if not hits:
        return None
    figure, styles = Figure((6.4, 4.2)), style_conditions(tables)
    axes = figure.subplots()
    points: list[Any] = []
    for hit in hits:
        recall = found[hit["condition"]]
        place = recall["estimate"], hit["estimate"], measure_bar(hit), measure_bar(recall)
        style, fill = styles[hit["condition"]], "white" if hit["condition"] in aims else None
        points.append(axes.errorbar(*place, ls="", capsize=3, mfc=fill, **style))
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    if aims:
        axes.set(ylim=(-0.1, 1.1))
        axes.text(-0.01, 1.045, "Goal of filled marks: hidden from machines", size=8, c="#555555")
        axes.text(
            1.01,
            -0.075,
            "Goal of hollow marks: hidden from people",
            size=8,
            c="#555555",
            ha="right",
        )
    axes.set_xlabel(f"Recognized by machines: Recall@10 ({who})")
    axes.set_ylabel("Recognized by raters: hit rate")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)
    by = {name: f"{name}\n(by {row['recognizer']})" for name, row in services.items()}
    names = [by.get(row["condition"]) or row["condition"] for row in hits]
    figure.legend(points, names, loc="outside right upper")
    label_simulated(axes, hits)
    return figure


def draw_forest(tables: Tables, aims: Aims) -> Figure | None:
    rows = tables["preference"]
    if not 0 < len(rows) <= MAX_PAIRS:
        return None
    figure = Figure((6.4, 1.2 + 0.36 * len(rows)))
    axes = figure.subplots()
    axes.axvline(0.5, color="#999999", linewidth=1)
    for place, row in enumerate(rows):
        axes.errorbar(
            row["estimate"], place, xerr=measure_bar(row), fmt="o", c=COLORS[0], capsize=3
        )
    axes.set(xlim=(-0.02, 1.02), ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(rows)), [row["b"] for row in rows])
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(rows)), [row["a"] for row in rows])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("Share of answers for the condition on the right")
    label_simulated(axes, rows)
    return figure


def draw_recall(tables: Tables, aims: Aims) -> Figure | None:
    rows = [
        r
        for r in select(tables["recall"], protocol="any", context="protected_query")
        if r["photos"]
    ]
    recognizers = {row["recognizer"]: format_label(row, "recognizer") for row in rows}
    if not recognizers:
        return None
    across = min(3, len(recognizers))
    down = -(-len(recognizers) // across)
    figure, styles = Figure((max(5, 2.7 * across), 0.7 + 2.7 * down)), style_conditions(tables)
    lines = {}
    for place, (recognizer, title) in enumerate(recognizers.items()):
        axes = figure.add_subplot(down, across, place + 1)
        for condition, style in styles.items():
            if curve := select(rows, recognizer=recognizer, condition=condition):
                [lines[condition]] = axes.plot(KS, [r["estimate"] for r in curve], ms=4, **style)
                if curve[0]["low"] is not None:
                    low, high = ([row[end] for row in curve] for end in ("low", "high"))
                    axes.fill_between(KS, low, high, color=style["color"], alpha=0.12, linewidth=0)
        axes.set(xscale="log", ylim=(-0.03, 1.03), xlabel="k", title=title)
        axes.set_xticks(KS, list(map(str, KS)))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylabel("" if place % across else "Recall@k")
    figure.legend(lines.values(), list(lines), loc="outside lower center", ncols=min(4, len(lines)))
    return figure


FIGURES: dict[str, tuple[Callable[[Tables, Aims], Figure | None], str]] = {
    "headline": (
        draw_headline,
        "Who still recognizes the face. Toward the top left, raters do and machines do not.",
    ),
    "preference": (draw_forest, "Avatar preference. Each point leans toward the one preferred."),
    "recall": (
        draw_recall,
        "How often a protected photo finds its person. Lower is better hidden.",
    ),
}


def draw_figures(tables: Tables, level: float, formats: Sequence[str], aims: Aims) -> list[Drawing]:
    """Draw each figure that the tables have the rows for."""
    drawings = []
    with STYLE_LOCK, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        for name, (draw, caption) in FIGURES.items():
            if figure := draw(tables, aims):
                files = {form: save_figure(figure, form) for form in formats}
                intervals = f"Intervals are at {format_level(level)}."
                drawings.append(Drawing(name, f"{caption} {intervals}", files))
    return drawings


def save_figure(figure: Figure, form: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=form, metadata=UNDATED[form])
    return file.getvalue()
