import json

import numpy as np
import pytest
from scipy import special

from evaluation.intervals import Clusters, estimate_share
from evaluation.people.power import assume_components, estimate_components
from evaluation.people.ratings import read_ratings
from tests.evaluation.ratings import PREFERENCE, write_rows
from tests.tools import facestudy


def plan(*arguments):
    return json.loads(facestudy("power", *arguments, "--format", "json").out)["power"]


def draw_study(random, raters, faces, trials, center=0):
    who, what = np.repeat(np.arange(raters), trials), np.arange(raters * trials) % faces
    logit = center + random.normal(0, 0.6, raters)[who] + random.normal(0, 1, faces)[what]
    return who, what, (random.random(len(who)) < special.expit(logit)) * 1.0


def test_the_planned_study_has_the_wanted_width():
    first = plan("--width", "0.16", "--faces", "60", "--pay", "12", "--minutes", "10")[0]
    random, widths = np.random.default_rng(0), []
    for _ in range(100):
        who, what, values = draw_study(random, first["raters"], 60, 20)
        row = estimate_share(values, Clusters(who, what), 0.95)
        widths.append(row["high"] - row["low"])
    assert np.mean(widths) == pytest.approx(0.16, rel=0.08)
    assert first["cost"] == first["raters"] * 2


def test_the_planned_study_has_the_wanted_power():
    raters, random, found = (
        plan("--difference", "0.1", "--faces", "100")[0]["raters"],
        np.random.default_rng(0),
        0,
    )
    for _ in range(300):
        who, what, values = draw_study(random, raters, 100, 20, center=0.52)  # A rate of 0.6.
        found += estimate_share(values, Clusters(who, what), 0.95)["low"] > 0.5
    assert found / 300 == pytest.approx(0.8, abs=0.08)


def test_it_says_when_only_more_faces_can_help():
    assert "More raters cannot help" in facestudy("power", "--width", "0.1", "--faces", "20").out
    few, *more = plan("--width", "0.1", "--faces", "20")
    assert few["raters"] is None
    assert [row["raters"] for row in more] == sorted((row["raters"] for row in more), reverse=True)


def test_a_pilot_gives_back_the_components_that_made_it(tmp_path):
    who, what, values = draw_study(np.random.default_rng(1), 300, 290, 60)
    rows = [
        (r, f, "a", "b", "left" if v else "right")
        for r, f, v in zip(who, what, values, strict=True)
    ]
    path = write_rows(tmp_path / "pilot.csv", PREFERENCE, rows)
    found, true = (
        estimate_components(read_ratings(path), "preference"),
        assume_components(0.5, 0.6, 1),
    )
    assert vars(found) == pytest.approx(vars(true), rel=0.2)
    assert "from the pilot" in facestudy("power", "--width", "0.2", "--pilot", path).out
