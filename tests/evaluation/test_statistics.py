import json
import random

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from benchmarks.coverage import DESIGNS, measure_coverage
from evaluation.output.findings import state_people
from evaluation.output.layout import select
from evaluation.people.options import Analysis
from evaluation.people.preference import correct_holm
from tests.evaluation.ratings import (
    IDENTIFICATION,
    PREFERENCE,
    analyze_rows,
    draw_votes,
    spread_votes,
)

reusing_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
few = st.integers(0, 3)
vote = st.tuples(few, few, st.permutations("abcd"), st.sampled_from(["left", "right", "tie"]))
judgment = st.tuples(
    few, few, st.sampled_from(["original", "x"]), st.booleans(), st.booleans(), few
)


def check_cells(tables):
    for name, rows in tables.items():
        for row in rows:
            if row["low"] is None:
                assert row["note"] and row["high"] is None, (name, row)
            else:
                assert row["low"] - 1e-9 <= row["estimate"] <= row["high"] + 1e-9, (name, row)
                assert row["high"] - row["low"] > 1e-6, (name, row)
            assert {"raters", "faces", "answers", "method"} <= set(row)


@reusing_tmp_path
@given(
    st.lists(vote, max_size=25), st.sampled_from([[], ["--ties", "davidson"], ["--units", "jod"]])
)
def test_any_votes_give_intervals_with_width_or_a_reason(tmp_path, votes, options):
    rows = [(rater, face, *order[:2], choice) for rater, face, order, choice in votes]
    check_cells(analyze_rows(tmp_path, PREFERENCE, rows, *options))


@reusing_tmp_path
@given(st.lists(judgment, max_size=25))
def test_any_judgments_give_intervals_with_width_or_a_reason(tmp_path, rows):
    check_cells(analyze_rows(tmp_path, [*IDENTIFICATION, "confidence"], rows))


@pytest.mark.parametrize("choice", ["left", "tie"])
@pytest.mark.parametrize("options", [[], ["--ties", "davidson"], ["--units", "jod"]])
def test_unanimous_answers_still_have_intervals(tmp_path, choice, options):
    tables = analyze_rows(tmp_path, PREFERENCE, spread_votes([("a", "b", choice)] * 77), *options)
    check_cells(tables)
    assert None not in [row["low"] for row in tables["preference"] + tables["scale"]]
    agreement = {row["statistic"]: row["estimate"] for row in tables["agreement"]}
    assert agreement == {
        "krippendorff_alpha": None,
        "fleiss_kappa": None,
        "gwet_ac1": 1,
        "percent": 1,
    }


@pytest.mark.parametrize(
    ("sizes", "reason"), [({"raters": 1}, "One rater"), ({"faces": 1}, "One face")]
)
def test_one_rater_or_face_gives_an_estimate_and_the_reason_for_no_interval(
    tmp_path, sizes, reason
):
    row = analyze_rows(tmp_path, PREFERENCE, draw_votes(**sizes))["preference"][0]
    assert (row["low"], row["p"]) == (None, None)
    assert row["estimate"] == (row["wins"] + row["ties"] / 2) / row["answers"]
    assert row["note"].startswith(reason)


def test_unconnected_conditions_have_shares_but_no_scale(tmp_path):
    tables = analyze_rows(tmp_path, PREFERENCE, draw_votes("ab") + draw_votes("cd"))
    assert [row["estimate"] for row in tables["scale"]] == [None] * 4
    assert "never compared" in tables["scale"][0]["note"]
    assert [(row["a"], row["b"]) for row in tables["preference"]] == [("a", "b"), ("c", "d")]


def test_sides_and_row_order_change_no_result_but_side_bias(tmp_path):
    votes, other = draw_votes(), {"left": "right", "right": "left", "tie": "tie"}
    mirrored = [(r, f, right, left, other[choice]) for r, f, left, right, choice in votes]
    random.Random(0).shuffle(mirrored)
    first, second = (analyze_rows(tmp_path, PREFERENCE, rows) for rows in (votes, mirrored))
    for name in "preference", "scale", "agreement":
        assert second[name] == [pytest.approx(row) for row in first[name]]
    assert second["side_bias"][1]["estimate"] == pytest.approx(-first["side_bias"][1]["estimate"])


def test_agreement_is_on_the_condition_and_is_zero_for_coin_tossers(tmp_path):
    def alpha(rows):
        return analyze_rows(tmp_path, PREFERENCE, rows)["agreement"][0]["estimate"]

    votes = draw_votes("abcd", raters=12, faces=30)
    by_face = [(*v[:4], "left" if (v[2] < v[3]) == (v[1] < "f2") else "right") for v in votes]
    assert alpha(by_face) == 1
    assert alpha(votes) == pytest.approx(0, abs=0.02)
    assert alpha([(*v[:4], "left") for v in votes]) == pytest.approx(0, abs=0.02)


def test_repeating_answers_adds_no_certainty(tmp_path):
    once, often = (
        analyze_rows(tmp_path, PREFERENCE, draw_votes("ab") * n)["preference"][0] for n in (1, 9)
    )
    assert often["high"] - often["low"] > 0.85 * (once["high"] - once["low"])
    assert often["binomial_high"] - often["binomial_low"] < 0.1


def test_findings_give_the_direction_and_tell_equal_from_unclear(tmp_path):
    clear = [(*v[:4], "left" if v[2] == "y" else "right") for v in draw_votes("xy", 9, 20)]
    tables = analyze_rows(
        tmp_path, PREFERENCE, draw_votes("ab", 30, 40) + draw_votes("cd", 3, 4) + clear
    )
    equal, unclear, preferred = state_people(tables, Analysis(), {})
    assert "equally, to within 10 points" in equal
    assert "no clear preference" in unclear
    assert preferred.startswith("Raters preferred y to x as an avatar, in 100%")
    assert tables["preference"][2]["p_holm"] == pytest.approx(3 * tables["preference"][2]["p"])


def test_differences_from_the_originals_and_auc(tmp_path):
    said = [("Original", 1, 1, 3)] * 9 + [("Original", 1, 0, 1), *[("Original", 0, 0, 2)] * 10]
    said += [("x", 1, 1, 1), ("x", 1, 0, 1), ("x", 0, 1, 1), ("x", 0, 0, 3)] * 5
    tables = analyze_rows(tmp_path, [*IDENTIFICATION, "confidence"], spread_votes(said))
    [change] = select(tables["identification_difference"], measure="hit_rate")
    assert (change["condition"], change["estimate"]) == ("x", pytest.approx(-0.4))
    assert [row["estimate"] for row in select(tables["identification"], measure="auc")] == [
        1,
        0.625,
    ]


def test_kind_and_included_are_honored_and_results_also_come_without_exclusions(tmp_path):
    kept = [(*vote, "scored", "TRUE") for vote in draw_votes("ab")]
    repeated = [
        (*kept[0][:5], "repeat", "TRUE"),
        ("r1", "f0", "a", "b", "left", "practice", "TRUE"),
    ]
    dropped = [("careless", f"f{n}", "a", "b", "left", "scored", "false") for n in range(12)]
    tables = analyze_rows(tmp_path, [*PREFERENCE, "kind", "included"], kept + repeated + dropped)
    assert (
        tables["preference"] == analyze_rows(tmp_path, PREFERENCE, draw_votes("ab"))["preference"]
    )
    assert tables["preference_unfiltered"][0]["answers"] == 72
    [steady] = select(tables["consistency"], measure="with_self")
    assert (steady["rater"], steady["estimate"], steady["answers"]) == ("r0", 1, 1)


def test_holms_correction_is_statsmodels():
    p = np.random.default_rng(0).choice([0.001, 0.004, 0.01, 0.03, 0.2, 0.9], 15)
    assert correct_holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_a_higher_level_widens_intervals(tmp_path):
    rows = [
        analyze_rows(tmp_path, PREFERENCE, draw_votes(), "--level", level)
        for level in ("0.95", "99%", "99")
    ]
    assert rows[1]["scale"][0]["high"] > rows[0]["scale"][0]["high"]
    assert json.dumps(rows[1]) == json.dumps(rows[2])


@pytest.mark.parametrize(
    "design", [DESIGNS[1], DESIGNS[6], DESIGNS[8]], ids=lambda design: design.name
)
def test_intervals_cover_where_binomial_ones_do_not(design):
    """A slice of the coverage benchmark. With 200 studies, its own error is about 1.5 points."""
    coverage = measure_coverage(design, studies=200, seed=3)
    assert coverage.pop("binomial") < 0.85
    assert min(coverage.values()) >= 0.91
    assert max(coverage["preference"], coverage["hit rate"]) <= 0.99
