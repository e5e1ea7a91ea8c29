"""Draw privacy against quality for a study's conditions, and test the paper's three claims.

python -m benchmarks.frontier SLUG --out docs/frontier.svg

It reads a study that `facestudy run` has measured, such as examples/lfw.toml.
"""

import argparse
import os
from pathlib import Path
from typing import Any

import django
import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evaluation import Tables
from evaluation.machines.intervals import estimate_over_people
from evaluation.output.figures import COLORS, MARKERS, STYLE, measure_bar, save_figure
from evaluation.output.findings import HEADLINE
from evaluation.output.layout import format_cell, select

CLAIMS = [
    ("privacygan", "fawkes"),
    ("privacygan", "fawkes-targeted"),
    ("privacygan", "privacygan-one-surrogate"),
    ("privacygan-then-fawkes", "privacygan"),
    ("privacygan-then-targeted", "privacygan"),
]
LADDERS = ("-low", "-mid", "-high", "-weak", "-strong")  # strengths of one method, joined by a line


def draw(tables: Tables) -> Figure:
    figure = Figure((10, 4))
    recall = {row["condition"]: row for row in select(tables["transfer_recall"], **HEADLINE)}
    for axes, measure in zip(figure.subplots(1, 2, sharey=True), ("lpips", "ssim"), strict=True):
        families: dict[str, list[tuple[float, str]]] = {}
        for row in select(tables["quality"], measure=measure):
            name = row["condition"]
            family = name.rpartition("-")[0] if name.endswith(LADDERS) else name
            families.setdefault(family, []).append((row["estimate"], name))
        for number, (family, points) in enumerate(families.items()):
            rows = [recall[name] for _, name in sorted(points)]
            axes.errorbar(
                sorted(quality for quality, _ in points),
                [row["estimate"] for row in rows],
                np.hstack([measure_bar(row) for row in rows]),
                label=family,
                color=[*COLORS, "#555555"][number % (len(COLORS) + 1)],
                marker=(MARKERS + "o<>")[number % (len(MARKERS) + 3)],
                elinewidth=0.6,
                clip_on=False,
            )
        axes.set_xlabel(f"{measure.upper()}; left is nearer the original")
        axes.xaxis.set_inverted(measure == "ssim")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylim(0, 1)
    figure.axes[0].set_ylabel("Held-out Recall@10 (any); lower hides better")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper")
    return figure


def compare(study: Any, held_out: list[str], first: str, second: str) -> str:
    """Give the difference in held-out Recall@10 (any) on the same photos, with its interval."""
    a, b = ({v.photo: v for v in study.versions.filter(condition=c)} for c in (first, second))
    photos = sorted(a.keys() & b.keys())
    found = [
        [np.mean([c[p].figures["ranks"][r] <= 10 for r in held_out]) for p in photos]
        for c in (a, b)
    ]
    people = np.array([a[photo].person for photo in photos])
    return format_cell(estimate_over_people(np.subtract(*found), people, 0.95, share=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slug")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "facestudy.settings"
    django.setup()
    from studies.models import Study

    study = Study.objects.get(slug=options.slug)
    tables, held_out = study.measurement.tables, study.spec.recognizers.held_out
    with matplotlib.rc_context(STYLE | {"svg.fonttype": "none"}):
        options.out.write_bytes(save_figure(draw(tables), options.out.suffix[1:]))
    for pair in CLAIMS:
        if set(pair) <= set(study.spec.conditions):
            print(f"{pair[0]} less {pair[1]}: {compare(study, held_out, *pair)}")


if __name__ == "__main__":
    main()
