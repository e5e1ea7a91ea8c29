import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.machines.calibration import Calibration
from protection.methods import Pixelate, Retouch
from tests.tools import copy_people, facestudy


def search(method, target, curve):
    def measure(each):
        return {"estimate": curve(getattr(each, method.dial.setting)), "note": ""}

    return Calibration(rounds=8).search("a", method, target, measure)


@given(st.floats(0.1, 0.9), st.floats(0.4, 1.2))
def test_the_search_finds_the_strength_of_a_smooth_curve(target, middle):
    row = search(Retouch(), target, lambda strength: 1 / (1 + (strength / middle) ** 3))
    assert row["reached"]
    assert row["estimate"] == pytest.approx(target, abs=0.02)


def test_a_whole_setting_that_weakens_as_it_grows_is_searched_too():
    row = search(Pixelate(), 0.5, lambda cells: math.log2(cells / 4) / 4 * 0.8)
    assert row["value"] in (22, 23, 24)


def test_a_target_out_of_reach_is_not_passed_off_as_reached():
    row = search(Retouch(), 0.1, lambda strength: 0.9 - strength / 10)
    assert (row["reached"], row["value"] > 2.9, "reaches" in row["note"]) == (False, True, True)


def test_the_command_matches_another_method_and_names_the_people_it_used(tmp_path):
    people = copy_people(tmp_path / "people", 20, 2)
    options = [
        "--method",
        "blur",
        "--held-out",
        "dlib",
        "--people",
        6,
        "--per-person",
        1,
        "--rounds",
        4,
    ]
    ran = facestudy(
        "calibrate", people, "--match", "pixelate", *options, "--tolerance", 0.2, "--format", "json"
    )
    [row] = json.loads(ran.out)["calibration"]
    assert (ran.status, row["setting"], row["people"]) == (0, "sigma", 6)
    assert row["estimate"] == pytest.approx(row["target"], abs=0.2)
    assert ran.err.split("report for it: ")[1].split(".")[0].count("s") == 6
    assert (
        "only 20" in facestudy("calibrate", people, "--recall", "30%", *options, "--people", 21).err
    )
    both = facestudy(
        "calibrate", people, "--recall", 0.3, "--against", "dlib", "--held-out", "dlib"
    )
    assert "not held out" in both.err
