"""Small tables of ratings, analyzed through the command."""

import csv
import json
import random

from tests.tools import facestudy

PREFERENCE = ["rater", "item", "left", "right", "choice"]
IDENTIFICATION = ["rater", "item", "condition", "same_person", "answer"]


def write_rows(path, columns, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([columns, *rows])
    return path


def analyze(path, *arguments):
    ran = facestudy("analyze", path, "--format", "json", *arguments)
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


def analyze_rows(tmp_path, columns, rows, *arguments):
    return analyze(write_rows(tmp_path / "ratings.csv", columns, rows), *arguments)


def spread_votes(votes):
    """Give each (left, right, choice) a rater and a face."""
    return [(f"r{n % 7}", f"f{n % 11}", *vote) for n, vote in enumerate(votes)]


def draw_votes(names=("a", "b", "c"), raters=5, faces=12, seed=0):
    draw = random.Random(seed)
    return [
        (f"r{r}", f"f{f}", *draw.sample([a, b], 2), draw.choice(["left", "right", "tie"]))
        for r in range(raters)
        for f in range(faces)
        for n, a in enumerate(names)
        for b in names[n + 1 :]
    ]
