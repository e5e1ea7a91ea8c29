"""The parts of a study file that the PrivacyGAN paper's experiments need."""

import json
import shutil
import tomllib

import pytest
from PIL import Image

from evaluation.output.layout import select
from protection.errors import UserError
from protection.recognizers import RECOGNIZERS
from studies.models import Study
from studies.spec import StudySpec
from studies.storage import find_file
from tests.tools import ROOT, copy_people, facestudy

HEAD = '[photos]\nfolder = "people"\n[recognizers]\nagainst = "mobilefacenet"\nheld_out = "dlib"\n'
CONTROLS = HEAD.replace('against = "mobilefacenet"\n', "")


def parse(text):
    return StudySpec.parse({"slug": "a", **tomllib.loads(text)}, "a.toml")


def run(tmp_path, text):
    file = tmp_path / f"{tmp_path.name[-12:].lstrip('_')}.toml"
    file.write_text(CONTROLS + text)
    ran = facestudy("run", file)
    assert ran.status == 0, ran.err
    return Study.objects.get()


def test_presets_may_name_conditions_without_quotes():
    spec = parse(HEAD + "[conditions.VQGAN_0.005_128]\n[conditions.VQGAN_0.04_128]\nsteps = 9")
    found = {name: (c.settings["k"], c.settings["steps"]) for name, c in spec.conditions.items()}
    assert found == {"VQGAN_0.005_128": (0.005, 128), "VQGAN_0.04_128": (0.04, 9)}
    assert StudySpec.model_validate(spec.model_dump(mode="json")) == spec


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[conditions.blur]\nafter = "blurr"', "Did you mean 'blur'?"),
        (
            '[conditions.blur]\nafter = "fawkes"\n[conditions.fawkes]\ncalibrate = "Blur"',
            "needs itself",
        ),
        ('[conditions.a]\nmethod = "vqgan+fawkes"', "after = "),
        ('[conditions.a]\nfolder = "a"\ncalibrate = 0.3', "needs a method"),
        ("[conditions.blur]\ncalibrate = 130", "below 100%"),
        ("[conditions.blur]\n[attack]\njpeg = 101", "attack.jpeg"),
    ],
)
def test_a_mistake_names_its_key_and_the_fix(text, message):
    with pytest.raises(UserError, match=message.replace("?", r"\?")):
        parse(HEAD + text)


@pytest.mark.parametrize("typed", ["0.3", "30", '"30 %"', '"0,3"'])
def test_a_target_is_a_share_or_a_percentage(typed):
    assert (
        parse(f"{HEAD}[conditions.blur]\ncalibrate = {typed}").conditions["blur"].calibrate == 0.3
    )


def test_calibrations_people_are_in_no_other_figure(db, tmp_path):
    copy_people(tmp_path / "people", 20, 2)
    study = run(
        tmp_path,
        '[conditions.blur]\ncalibrate = "pixelate"\n[conditions.pixelate]\n'
        "[calibration]\npeople = 12\nper_person = 1\ntolerance = 0.2\n[tasks.preference]",
    )
    assert facestudy("export", study.slug, "--out", tmp_path / "out").status == 0
    tables = json.loads((tmp_path / "out/results.json").read_text())
    [row] = tables["calibration"]
    assert (row["people"], row["gallery"]) == (12, 39)
    assert {(each["people"], each["gallery"]) for each in tables["recall"]} == {(8, 15)}
    assert len({picture.person for picture in study.pictures.all()}) == 8
    assert f"sigma = {row['value']} by calibration" in (tmp_path / "out/report.html").read_text()


def test_a_chain_builds_on_another_tools_output_whose_gaps_are_counted(db, tmp_path):
    copy_people(tmp_path / "people", 4, 2)
    shutil.copytree(tmp_path / "people", tmp_path / "tool")
    (tmp_path / "tool/s01/01.png").unlink()
    for path in (tmp_path / "tool").glob("*/*"):
        with Image.open(path) as image:
            image.putpixel((0, 0), 255)
            image.save(path)
    study = run(
        tmp_path,
        '[conditions.blur]\nafter = "Tool"\n[conditions.tool]\nfolder = "tool"\n'
        "missing = 'original'\n[attack]\njpeg = 85\n[tasks.preference]",
    )
    tables = study.measurement.tables
    rows = select(tables["transfer_recall"], protocol="any", context="protected_query")
    assert [(r["condition"], r["photos"], r["missing"], r["processing"]) for r in rows] == [
        ("original", 8, 0, "JPEG 85"), ("blur", 7, 1, "JPEG 85"), ("tool", 8, 1, "JPEG 85"),
    ]  # fmt: skip
    marks = [Image.open(find_file(each.file)).getpixel((0, 0)) for each in study.versions.all()]
    assert marks.count(255) > 12  # The blur kept the tool's mark, but where it reached the corner.
    assert {v.figures["ranks"]["dlib"] for v in study.versions.filter(condition="tool")} == {1}
    assert select(tables["quality"], condition="tool")[0]["photos"] == 7
    assert not study.pictures.filter(photo="s01/01.png").exists()


def test_a_study_opens_and_takes_a_new_quota_when_its_settings_or_cards_have_gone(db, tmp_path):
    copy_people(tmp_path / "people", 3, 2)
    text = "[conditions.blur]\n[tasks.preference]\n"
    stored = run(tmp_path, text).settings
    stored["conditions"]["blur"]["settings"] = {"sigma": 4, "floor": -0.35}
    Study.objects.update(settings=stored)
    study = run(tmp_path, text + "[recruiting]\nraters = 77")
    assert study.spec.recruiting.raters == 77
    Study.objects.update(settings=study.settings | {"recognizers": {"held_out": ["gone"]}})
    assert facestudy("export", study.slug, "--out", tmp_path / "out").status == 0
    assert "blur (sigma = 4, floor = -0.35)" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples").rglob("*.toml")), ids=lambda path: path.stem
)
def test_each_example_is_a_valid_study_or_card(path, monkeypatch):
    monkeypatch.setenv("FACESTUDY_MODELS", str(ROOT / "examples" / "cards"))
    if path.parent.name == "cards":
        assert RECOGNIZERS.get(path.stem).name == path.stem
    else:
        assert parse(path.read_text()).recognizers.held_out
