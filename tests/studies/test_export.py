import csv
import json
import re
from collections import Counter

import openpyxl
import pytest

from evaluation.output.layout import select
from studies.models import Answer, Rater
from tests.evaluation.ratings import analyze
from tests.evaluation.test_reading import compile_latex
from tests.studies.raters import Visitor
from tests.tools import facestudy

CHECKS = {"gold": 2, "repeats": 2}
FULL = {
    "photos": {"folder": "people", "attributes": "groups.csv"},
    "conditions": {
        "=1+1": {"method": "blur", "sigma": 1},
        "flouté_&$": {"method": "blur"},
        "NA": {"method": "pixelate"},
    },
    "tasks": {
        "identification": CHECKS | {"confidence": True},
        "preference": CHECKS | {"trials": 6},
    },
    "exclude": {"min_median_ms": 800, "min_gold_accuracy": 0.75, "min_consistency": 0.25},
}


def export(out, *options):
    assert facestudy("export", "faces", "--out", out, *options).status == 0
    return json.loads((out / "results.json").read_text())


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def rehearsed(make_study, tmp_path):
    make_study(**FULL)
    facestudy("simulate", "faces", "--raters", 30, "--dropout", 0.3, "--careless", 0.2)
    tables = export(tmp_path, "--simulated")
    assert tables.pop("calibration") == []  # No condition has a target, so it gets no files.
    return tables


def test_analyze_gives_the_exports_numbers_from_its_answers(rehearsed, tmp_path):
    again = analyze(tmp_path / "answers.csv")
    assert again == {name: rehearsed[name] for name in again}
    machines = {"recall", "percentage", "transfer_recall", "quality", "linking", "farthest"}
    assert set(rehearsed) - set(again) == machines
    assert all(rehearsed.values())
    assert {row["condition"] for row in again["scale"]} == set(FULL["conditions"])
    assert len(read_csv(tmp_path / "answers.csv")) == Answer.objects.count()


def test_every_table_comes_in_every_format_and_the_latex_compiles(rehearsed, tmp_path):
    names = {*rehearsed, "paper_table_1", "paper_table_7", "paper_table_8"}
    for form in "csv", "md", "tex":
        assert {path.stem for path in (tmp_path / "tables").glob(f"*.{form}")} == names
    assert set(openpyxl.load_workbook(tmp_path / "tables.xlsx").sheetnames) == names
    assert len(list((tmp_path / "figures").iterdir())) == 6
    latex = [path.read_text(encoding="utf-8") for path in (tmp_path / "tables").glob("*.tex")]
    compile_latex(tmp_path, "\\clearpage\n".join(latex))


def test_simulated_raters_are_labelled_everywhere_and_never_count_as_people(rehearsed, tmp_path):
    for name in "preference.md", "agreement.tex", "paper_table_8.md", "paper_table_7.csv":
        assert "simulated raters, not people" in (tmp_path / "tables" / name).read_text(
            encoding="utf-8"
        )
    assert "Simulated raters, not people" in (tmp_path / "figures/headline.svg").read_text(
        encoding="utf-8"
    )
    assert {row["simulated"] for row in read_csv(tmp_path / "answers.csv")} == {"true"}
    assert "open; 0 of 30 finished" in facestudy("study").out
    people = export(tmp_path)
    assert (people["preference"], read_csv(tmp_path / "answers.csv")) == ([], [])
    assert not (tmp_path / "tables/preference.md").exists()
    assert people["recall"] == rehearsed["recall"]


def test_dropouts_leave_finished_raters_balanced_and_the_careless_are_excluded(rehearsed, tmp_path):
    raters, answers = read_csv(tmp_path / "raters.csv"), read_csv(tmp_path / "answers.csv")
    finished = [row for row in raters if row["status"] == "complete"]
    assert 15 < len(finished) < 27
    assert sorted(int(row["slot"]) for row in finished) == list(range(len(finished)))
    scored = [row for row in answers if (row["status"], row["kind"]) == ("complete", "scored")]
    sides = Counter((row["left"], row["right"]) for row in scored)
    assert all(count == sides[right, left] for (left, right), count in sides.items())
    fast = {row["rater"] for row in finished if float(row["median_ms"]) < 800}
    assert fast == {row["rater"] for row in finished if "too fast" in row["exclusion"]} != set()
    included = sum(row["included"] == "true" for row in raters)
    assert sum(row["answers"] for row in rehearsed["preference"]) == 6 * included


def test_the_report_stands_alone_and_has_no_face_unless_asked(rehearsed, tmp_path):
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert {source[:14] for source in re.findall(r'(?:src|href)="([^"]*)', report)} == {
        "data:,",
        "data:image/svg",
    }
    assert "flouté_&amp;$" in report
    assert "no person took part" in report
    assert "inputs_sha256" in report
    export(tmp_path, "--simulated", "--faces")
    assert "data:image/png" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_another_level_widens_every_table_and_moves_no_estimate(rehearsed, tmp_path):
    wider = export(tmp_path, "--simulated", "--level", "0.99")
    for name in "preference", "identification", "recall", "quality":
        before, after = rehearsed[name][0], wider[name][0]
        assert after["estimate"] == before["estimate"]
        assert after["high"] - after["low"] > before["high"] - before["low"]
    assert "99% intervals" in (tmp_path / "tables/recall.md").read_text(encoding="utf-8")


def test_the_same_answers_give_the_same_files(rehearsed, tmp_path):
    export(tmp_path / "again", "--simulated")
    for name in "results.json", "report.html", "figures/headline.pdf":
        assert (tmp_path / name).read_bytes() == (tmp_path / "again" / name).read_bytes()


def test_always_choosing_one_side_is_not_consistency(make_study, tmp_path):
    visitor = Visitor(make_study(tasks={"preference": CHECKS}))
    visitor.take_part()
    visitor.finish(comment="=cmd() très bien")
    tables = export(tmp_path)
    [rater] = read_csv(tmp_path / "raters.csv")
    assert (rater["consistency"], rater["gold_accuracy"]) == ("0.0", "0.5")
    assert rater["comment"] == "'=cmd() très bien"
    assert rater["rater"] == Rater.objects.get().pseudonym
    assert select(tables["consistency"], measure="with_self")[0]["estimate"] == 0
    assert tables["preference"][0]["estimate"] == 0.5


def test_a_study_without_tasks_exports_what_machines_found(make_study, tmp_path):
    make_study(tasks={})
    assert export(tmp_path)["recall"]
    assert "no task" in facestudy("simulate", "faces", "--raters", 1).err
    assert "Did you mean 'faces'?" in facestudy("export", "face", "--out", tmp_path).err
