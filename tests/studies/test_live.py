import io
import zipfile

import pytest

from studies.models import Snapshot
from studies.reporting.snapshots import lock_snapshots, refresh_snapshots
from tests.studies.raters import PROLIFIC, Visitor, prolific_ids
from tests.tools import facestudy


@pytest.fixture
def operator(ada):
    facestudy("signin", "ada", "--operator")
    return ada


def test_the_live_figures_are_those_of_the_answers(make_study, operator):
    study = make_study(exclude={"min_median_ms": 500})
    for _ in range(4):
        Visitor(study).take_part()
    Visitor(study).take_part(response_ms=100)
    careless = Visitor(study)
    trials = careless.join()["trials"]
    place = next(n for n, trial in enumerate(trials) if trial["instructed"])
    wrong = {"yes": "no", "no": "yes"}[trials[place]["instructed"]]
    careless.answer(slice(place, place + 1), choice=wrong)
    refresh_snapshots()
    live = operator.get("studies/faces/live/")
    fieldwork = live["fieldwork"]
    assert (live["complete"], live["active"], live["interim"]) == (5, 1, True)
    assert [live["latest"][0][key] for key in ("status", "answers", "asked")] == ["active", 1, 14]
    assert [fieldwork[key] for key in ("analyzed", "excluded", "failed_checks")] == [4, 1, 1]
    assert [row["median"] for row in fieldwork["pace"]] == [0.9, 0.9]
    assert {row["label"]: row["counts"] for row in fieldwork["balance"]} == {
        **{name: [5, 5] for name in ("original", "blur", "pixelate")},
        "blur | pixelate": [10, 10],
    }
    assert ">interim<" in operator.browser.get("/studies/faces/live/").text
    operator.call("post", "studies/faces/close/")
    assert ">final<" in operator.browser.get("/studies/faces/live/").text


def test_estimates_narrow_and_end_at_the_results(study, operator):
    facestudy("simulate", "faces", "--raters", 30)
    refresh_snapshots()
    traced = operator.get("studies/faces/live/?raters=simulated")["fieldwork"]["estimates"][-1]
    [row] = operator.get("studies/faces/results/?raters=simulated")["tables"]["preference"]
    first, last = traced["history"][0], traced["history"][-1]
    assert last == {key: row[key] for key in ("raters", "estimate", "low", "high")}
    assert first["raters"] == 3
    assert first["high"] - first["low"] > last["high"] - last["low"]


def test_beside_a_worker_pages_compute_nothing_and_say_when_they_are_behind(study, operator):
    with lock_snapshots():
        assert "being computed" in operator.browser.get("/studies/faces/").text
        refresh_snapshots()
        assert "has changed since" not in operator.browser.get("/studies/faces/").text
        (rater := Visitor(study)).take_part()
        assert "has changed since" in operator.browser.get("/studies/faces/").text
        refresh_snapshots()
        rater.finish(comment="<b>Odd</b>")
        refresh_snapshots()
        assert "&lt;b&gt;Odd" in operator.browser.get("/studies/faces/raters/").text
        rater.send("delete", "visit")
        assert Snapshot.objects.count() == 0


def test_the_list_of_raters_gives_each_exclusions_reason(make_study, operator):
    study = make_study(exclude={"min_median_ms": 500})
    Visitor(study).take_part()
    Visitor(study).take_part(response_ms=100)
    Visitor(study).join()
    first = operator.get("studies/faces/raters/?page_size=2")
    rows = first["results"] + operator.get(first["next"].split("/api/")[1])["results"]
    assert [row["exclusion"] for row in rows] == ["", "too fast", "did not finish"]
    page = operator.browser.get("/studies/faces/raters/?show=excluded").text
    assert [row["rater"] in page for row in rows] == [False, True, False]
    assert "Excluded: too fast" in page


def test_each_download_is_the_exports_file(study, operator, tmp_path):
    facestudy("simulate", "faces", "--raters", 4)
    facestudy("export", "faces", "--simulated", "--out", tmp_path)
    archive = zipfile.ZipFile(io.BytesIO(operator.get("studies/faces/export.zip?raters=simulated")))
    files = {path.relative_to(tmp_path).as_posix(): path for path in tmp_path.rglob("*.*")}
    assert set(archive.namelist()) == set(files)
    page = operator.browser.get("/studies/faces/").text
    for name in (
        "tables/preference.tex",
        "tables/paper_table_7.csv",
        "figures/recall.pdf",
        "answers.csv",
    ):
        link = f"studies/faces/files/{name}?raters=simulated"
        assert f'href="/api/{link}"' in page
        assert operator.get(link) == files[name].read_bytes()
    for name in "figures/preference.svg", "../../secret-key":
        assert operator.call("get", f"studies/faces/files/{name}").status_code == 404


def test_the_payment_lists_download(make_study, operator):
    study = make_study(recruiting=PROLIFIC)
    Visitor(study, prolific_ids(1)).take_part()
    (left := Visitor(study, prolific_ids(2))).join()
    left.answer(slice(1))
    paid, unpaid = (prolific_ids(number)["PROLIFIC_PID"] for number in (1, 2))
    assert operator.get("studies/faces/payments/approve.txt").decode() == f"{paid}\n"
    assert operator.get("studies/faces/payments/bonus.csv?bonus=0,50").decode() == f"{paid},0.50\n"
    assert f"{unpaid},active,,1,0," in operator.get("studies/faces/payments/review.csv").decode()
    assert "two decimals" in operator.call("get", "studies/faces/payments/bonus.csv?bonus=50").text


def test_private_links_are_made_in_the_browser_and_by_api(make_study, operator):
    study = make_study(recruiting={"recruiter": "invitations"})
    operator.browser.post("/studies/faces/invitations/", {"count": 2})
    [third] = operator.call("post", "studies/faces/invitations/", {"count": 1}).json()["links"]
    links = operator.browser.get("/studies/faces/invitations/").getvalue().decode().split()
    assert links == [row["link"] for row in operator.get("studies/faces/invitations/")["results"]]
    assert links[2:] == [third]
    assert Visitor(study, {"invitation": third.split("=")[1]}).join()["step"] == "trials"
