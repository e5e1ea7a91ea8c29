"""A recognizer is really trained, on other people than the study's."""

import json
import os
import shutil

import pytest

from evaluation.output.layout import select
from protection.shipped import SHIPPED_PHOTOS
from protection.weights import models_folder
from tests.tools import copy_people, facestudy

STUDY = """
photos.folder = "people"
recognizers.held_out = ["dlib"]
[conditions.partialface]
service = "pf"
m = 2
n = 2
[conditions.recovered]
method = "partialface"
attack = "least-squares"
[conditions.blur]
[tasks.identification]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("partialface")
    (folder / "models").mkdir()
    for path in models_folder().glob("vgg16*"):
        (folder / "models" / path.name).symlink_to(path)
    for person in range(29, 41):
        shutil.copytree(SHIPPED_PHOTOS / f"s{person}", folder / f"train/s{person}")
    copy_people(folder / "people", 20, 2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "FACESTUDY_MODELS", str(folder / "models"))
        options = "--name", "pf", "--set", "m=2", "--set", "n=2", "--steps", 60, "--batch", 8
        assert facestudy("partialface", "train", folder / "train", *options).status == 0
        yield folder


def test_the_trained_recognizer_verifies_strangers_from_each_subset(folder):
    options = "--recognizers", "pf", "--format", "json"
    ran = facestudy("partialface", "verify", folder / "people", *options)
    rows = select(json.loads(ran.out)["verification"], measure="accuracy")
    assert [row["subset"] for row in rows] == ["random", "1", "2"]
    assert min(row["estimate"] for row in rows) > 0.7


def test_recovery_is_reported_beside_the_paper_and_called_what_it_is(folder):
    ran = facestudy("partialface", "recover", folder / "people", "--format", "json")
    rows = json.loads(ran.out)["recovery"]
    assert select(rows, attack="least-squares", measure="ssim")[0]["estimate"] > 0.7
    assert select(rows, attack="the paper's U-Net", measure="ssim")[0]["estimate"] == 0.591
    assert "is broken by this attack" in ran.err


def test_a_study_reads_each_condition_by_whom_it_hides_from(db, clean_home, folder):
    (folder / "both.toml").write_text(STUDY)
    assert facestudy("run", folder / "both.toml").status == 0
    facestudy("simulate", "both", "--raters", 8)
    facestudy("export", "both", "--simulated", "--out", folder / "out")
    recall = json.loads((folder / "out/results.json").read_text())["recall"]
    rows = select(recall, protocol="any", context="protected_query", k=1)
    found = {(row["condition"], row["recognizer"]): row["estimate"] for row in rows}
    assert found["partialface", "dlib"] < 0.15
    assert found["partialface", "pf"] == found["original", "pf"] > 0.4
    assert found["recovered", "dlib"] > 0.8
    report = (folder / "out/report.html").read_text()
    assert "The service pf, which is meant to, found the person" in report
    assert "The partialface scheme is broken by this attack" in report
    assert "partialface photos, which should hide the face from them" in report
    assert "blur photos, which should hide" not in report


def test_a_study_without_the_attack_does_not_call_the_method_safe(db, clean_home, folder):
    copy_people(folder / "few", 3, 2)
    text = STUDY.replace('attack = "least-squares"', "stretch = true").replace('"people"', '"few"')
    (folder / "plain.toml").write_text(text)
    facestudy("run", folder / "plain.toml")
    facestudy("export", "plain", "--out", folder / "plain")
    assert "do not show that partialface is safe" in (folder / "plain/report.html").read_text()


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("m = 2", "m = 3", "'pf' was trained for another key, with m = 2"),
        ('["dlib"]', '["pf"]', "service: 'pf' is held out"),
        ("m = 2", 'hides_from = "Machines"', 'service: needs hides_from = "people"'),
    ],
)
def test_a_service_that_does_not_fit_is_refused_before_any_work(db, folder, old, new, problem):
    (folder / "bad.toml").write_text(STUDY.replace(old, new))
    assert problem in facestudy("run", folder / "bad.toml", "--check").err
