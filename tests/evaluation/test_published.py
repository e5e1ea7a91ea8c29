"""Values that papers and other libraries publish."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special

from evaluation.intervals import Clusters, bound_wilson, cluster_variance
from evaluation.output.layout import select
from evaluation.people.agreement import Panel
from evaluation.people.paired import fit_paired, link_davidson
from evaluation.people.preference import find_equivalence_p
from tests.evaluation.ratings import IDENTIFICATION, PREFERENCE, analyze, analyze_rows, spread_votes
from tests.tools import shared


def read(name, **options):
    return pd.read_csv(shared(f"data/ratings/{name}.csv"), **options)


def make_panel(grid, ordinal=False):
    units, raters = np.nonzero(~np.isnan(grid))
    return Panel(raters, units, units, grid[units, raters], ordinal=ordinal)


def list_worths(tables, over=None):
    worths = {row["condition"]: row["estimate"] for row in tables["scale"]}
    return {name: value - worths.get(over, 0) for name, value in worths.items()}


def test_fleiss_kappa():
    diagnoses = make_panel(read("fleiss_1971_diagnoses").to_numpy(float))
    counts = read("fleiss_wikipedia_counts").to_numpy()
    wikipedia = make_panel(np.array([np.repeat(np.arange(5.0), row) for row in counts]))
    assert diagnoses.compute("fleiss_kappa").value == pytest.approx(0.4302445, abs=1e-7)
    assert wikipedia.compute("fleiss_kappa").value == pytest.approx(0.210, abs=5e-4)


def test_agreement_with_gaps():
    grid = read("krippendorff_4x12").to_numpy(float)
    panel, ranked = make_panel(grid), make_panel(grid, ordinal=True)
    assert panel.compute("krippendorff_alpha").value == pytest.approx(0.743, abs=5e-4)
    assert ranked.compute("krippendorff_alpha").value == pytest.approx(0.815, abs=5e-4)
    assert panel.compute("fleiss_kappa").value == pytest.approx(0.76117, abs=1e-5)
    gwet = panel.compute("gwet_ac1")
    error = cluster_variance(gwet.by_face, panel.clusters.faces) ** 0.5 / gwet.expected
    assert (gwet.value, error) == pytest.approx((0.77544, 0.14295), abs=1e-5)


@pytest.mark.parametrize(
    ("hits", "count", "bounds"),
    [
        (81, 263, (0.2553, 0.3662)),
        (15, 148, (0.0624, 0.1605)),
        (0, 20, (0, 0.1611)),
        (1, 29, (0.0061, 0.1718)),
    ],
)
def test_wilson(tmp_path, hits, count, bounds):
    assert bound_wilson(hits / count, count, special.ndtri(0.975)) == pytest.approx(
        bounds, abs=5e-5
    )
    votes = spread_votes([("a", "b", "left" if n < hits else "right") for n in range(count)])
    [row] = analyze_rows(tmp_path, PREFERENCE, votes)["preference"]
    assert (row["binomial_low"], row["binomial_high"]) == pytest.approx(bounds, abs=5e-5)


def test_davidsons_puddings(tmp_path):
    table, votes = read("davidson_1970_pudding"), []
    for i, j, _, wins, losses, ties in table.to_numpy():
        votes += [(i, j, c) for c in ["left"] * wins + ["right"] * losses + ["tie"] * ties]
    tables = analyze_rows(tmp_path, PREFERENCE, spread_votes(votes), "--ties", "davidson")
    worths = special.softmax(list(list_worths(tables).values()))
    assert worths == pytest.approx([0.1388, 0.1730, 0.1617, 0.1654, 0.1587, 0.2024], abs=1e-4)
    columns = np.eye(7)
    designs = [columns[table.i - 1] - columns[table.j - 1], columns[[6] * len(table)]]
    counts = table[["w_ji", "t_ij", "w_ij"]].to_numpy()
    fit = fit_paired([sparse.csr_array(each) for each in designs], counts, link_davidson)
    assert np.exp(fit.values[6]) == pytest.approx(0.7468, abs=1e-4)


def test_baseball_with_home_advantage_as_left_bias(tmp_path):
    votes = []
    for home, away, wins, losses in read("baseball_1987").to_numpy():
        votes += [(home, away, choice) for choice in ["left"] * wins + ["right"] * losses]
    tables = analyze_rows(tmp_path, PREFERENCE, spread_votes(votes))
    expected = {"Baltimore": 0, "Cleveland": 0.68, "Boston": 1.11, "New York": 1.25}
    expected |= {"Toronto": 1.29, "Detroit": 1.44, "Milwaukee": 1.58}
    assert list_worths(tables, "Baltimore") == pytest.approx(expected, abs=5e-3)
    assert tables["side_bias"][1]["estimate"] == pytest.approx(0.302, abs=5e-4)


def test_stiglers_citations(tmp_path):
    cited = read("stigler_citations", index_col=0).stack()
    votes = [(a, b, "left") for (a, b), count in cited.items() if a != b for _ in range(count)]
    expected = {"Biometrika": 0, "Comm Statist": -2.9491, "JASA": -0.4796, "JRSS-B": 0.2690}
    tables = analyze_rows(tmp_path, PREFERENCE, spread_votes(votes))
    assert list_worths(tables, "Biometrika") == pytest.approx(expected, abs=1e-4)


def test_petersens_two_way_standard_errors():
    table = read("petersen_2009")
    design = np.column_stack([np.ones(len(table)), table.x])
    solve = np.linalg.pinv(design)
    influences = solve * (table.y - design @ (solve @ table.y)).to_numpy()
    clusters = Clusters(table.firm.to_numpy(), table.year.to_numpy())
    groups = clusters.raters, clusters.faces, clusters.cells
    firm, year, both = np.array([[cluster_variance(x, g) for x in influences] for g in groups])
    assert np.sqrt(firm + year - both) == pytest.approx([0.0651, 0.0536], abs=1e-4)
    # Ours is then floored at each one-way variance, which lifts the first.
    assert [clusters.spread(x).variance for x in influences] == [firm[0], (firm + year - both)[1]]


def test_equivalence():
    table = read("tost_clinic_paired")
    change = table.x - table.y
    p = find_equivalence_p(change.mean(), 0.6, change.sem(), len(change) - 1)
    assert p == pytest.approx(0.4412034, abs=1e-6)


def test_d_prime_and_criterion(tmp_path):
    said = [("yes", "yes")] * 8 + [("yes", "no")] * 2 + [("no", "yes")] * 4 + [("no", "no")] * 6
    tables = analyze_rows(tmp_path, IDENTIFICATION, spread_votes([("x", *each) for each in said]))
    expected = {"hit_rate": 0.8, "false_alarm_rate": 0.4, "accuracy": 0.7, "d_prime": 1.095}
    found = {row["measure"]: row["estimate"] for row in tables["identification"]}
    assert found == pytest.approx(expected | {"criterion": -0.294}, abs=5e-4)


def test_llmfao_scores():
    columns = ["--column", "rater=worker", "--column", "item=prompt", "--column", "choice=winner"]
    worths = list_worths(analyze(shared("data/ratings/llmfao_crowd_comparisons.csv"), *columns))
    golden = read("llmfao_golden").query("algorithm == 'bradley_terry'")
    found = dict(zip(worths, special.softmax(list(worths.values())), strict=True))
    assert found == pytest.approx(dict(zip(golden["item"], golden["score"], strict=True)), rel=1e-3)


def test_real_face_matching_answers(tmp_path):
    table = read("face_matching_demogpairs").query("subset == 'machine_error'")
    correct = np.where(table.same_person == 1, table.answer > 2, table.answer < 2)
    said = np.where(correct, table.same_person, 1 - table.same_person)  # Unsure is not correct.
    rows = zip(table.slot, table.pair_id, table.subset, table.same_person, said, strict=True)
    tables = analyze_rows(tmp_path, IDENTIFICATION, rows)
    hits, alarms = (
        select(tables["identification"], measure=m)[0] for m in ("hit_rate", "false_alarm_rate")
    )
    assert (hits["estimate"], 1 - alarms["estimate"]) == pytest.approx((350 / 1068, 464 / 562))


def test_three_wins_in_four_is_one_jod(tmp_path):
    votes = spread_votes([("a", "b", "left")] * 75 + [("a", "b", "right")] * 25)
    tables = analyze_rows(tmp_path, PREFERENCE, votes, "--units", "jod")
    assert list_worths(tables, "b")["a"] == pytest.approx(1)
