import json
import tomllib
from pathlib import Path
from typing import Annotated

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from protection.methods import METHODS
from protection.schema import Section
from studies.designing.checking import list_paths, name_choices, parse_settings
from studies.designing.templates import TEMPLATES
from studies.models import Photo, Study
from studies.spec import StudySpec
from studies.spec.fields import Folder
from studies.spec.files import read_study_file, read_toml, tidy_settings, write_toml
from tests.studies.raters import PROLIFIC, Visitor
from tests.studies.researchers import SETTINGS, Fields, list_faces
from tests.tools import ROOT, facestudy

NEW, DESIGN = "/new/design/", "/studies/pilot/design/"
EXAMPLES = sorted(ROOT.glob("examples/paper/*.toml"))
INTRICATE = """\
slug = "pilot"
title = "Ärger & <b>"
seed = 9007199254740993
[photos]
folder = "people"
[recognizers]
against = ["mobilefacenet", "dlib"]
[conditions."v1.2 <i>"]
method = "Retouch"
steps = 5
[conditions.fawkes]
targeted = true
against = ["dlib"]
[tasks.preference]
pairs = [["fawkes", "original"]]
[[screening]]
question = "Glasses?"
options = ["Yes", "No"]
accept = ["No"]
[texts]
consent = "Line one.\\n\\n**Two** \\"quoted\\" \\\\ </textarea>"
"""


def list_set(researcher, slug="orl", people=50):
    """A set's rows are enough for designing."""
    photo_set = researcher.user.photo_sets.create(slug=slug, name=slug, ready=True)
    Photo.objects.bulk_create(
        Photo(photo_set=photo_set, person=f"p{n // 3}", name=f"p{n // 3}/{n}.png", checked=True)
        for n in range(3 * people)
    )


def read_error(page, name):
    return page.text.split(f'<div id="{name}.help">')[1].split("</div>")[0]


@pytest.mark.parametrize("name", TEMPLATES)
def test_each_template_saves_as_it_is_offered(ada, name):
    list_set(ada)
    assert ada.fill(f"{NEW}?template={name}").status_code == 302
    [offered] = [each for each in ada.get("templates/")["results"] if each["name"] == name]
    study = Study.objects.get()
    photos = {"folder": "orl", "people": 40, "per_person": 2}
    assert study.spec == parse_settings(
        offered["settings"] | {"slug": study.slug, "photos": photos}
    )
    assert (study.status, study.owner) == ("draft", ada.user)


def test_errors_stand_beside_their_fields_and_nothing_typed_is_lost(ada):
    list_set(ada, people=4)
    wrong = {"conditions__1__steps": "0", "tasks__preference__trials": "5", "seed": "many"}
    page = ada.fill(NEW, title="Mine", texts__consent="Long text", **wrong)
    assert "too small" in read_error(page, "conditions.1.steps")
    assert "5 is odd" in read_error(page, "tasks.preference.trials")
    assert "valid integer" in read_error(page, "seed")
    page = ada.fill(NEW, page, **dict.fromkeys(wrong, ""), recruiting__recruiter="prolific")
    assert "Copy the completion code" in read_error(page, "recruiting.complete.code")
    page = ada.fill(NEW, page, recruiting__complete__code="C1", photos__people="9")
    assert "nearest valid value is 4" in read_error(page, "photos.people")
    page = ada.fill(NEW, page, photos__people="", tasks__identification__trials="30")
    assert "a photo twice" in read_error(page, "tasks.identification.trials")
    assert Study.objects.count() == 0
    assert ada.fill(NEW, page, tasks__identification__trials="").url == "/studies/mine/"
    assert Study.objects.get().spec.texts.consent == "Long text"


def test_the_form_adds_changes_and_removes_conditions_tasks_and_questions(ada):
    list_set(ada)
    page = ada.fill(NEW, action="add-condition", conditions__1__steps="9", slug="pilot")
    page = ada.fill(NEW, page, "add-question", conditions__1__method="blur", conditions__3="third")
    page = ada.fill(NEW, page, "drop-condition-1", screening__1__question="Glasses?")
    ada.fill(NEW, page, conditions__1__sigma="3", tasks__identification=[])
    spec = Study.objects.get().spec
    assert list(spec.conditions) == ["blur", "third"]
    assert spec.conditions["blur"].settings["sigma"] == 3
    assert (spec.screening[0].options, [*spec.tasks.in_order()]) == (["Yes", "No"], ["preference"])
    page = ada.fill(DESIGN, conditions__2="blur")
    assert "given twice" in read_error(page, "conditions.2")
    assert Study.objects.get().spec == spec


@pytest.mark.parametrize("method", METHODS.parts)
def test_every_method_is_offered_and_saves_with_its_defaults(ada, method):
    list_set(ada)
    page = ada.fill(NEW, action="redraw", conditions__1__method=method, conditions__1="mine")
    assert ada.fill(NEW, page).status_code == 302
    assert Study.objects.get().spec.conditions["mine"].build_method() == METHODS.get(method)()


def test_a_study_file_comes_back_the_same_through_import_the_form_and_export(ada, tmp_path):
    list_set(ada)
    file = SimpleUploadedFile("a.toml", INTRICATE.replace("\n", "\r\n").encode("utf-8-sig"))
    page = ada.browser.post(NEW, {"file": file, "action": "form"})
    assert "not one of your photo sets" in read_error(page, "photos.folder")
    assert "tasks.preference.pairs" in page.text.split("Kept as they are")[1]
    assert ada.fill(NEW, page, photos__folder="orl").status_code == 302
    assert ada.fill(DESIGN).status_code == 302
    (tmp_path / "out.toml").write_bytes(ada.get("studies/pilot/study.toml"))
    (tmp_path / "in.toml").write_text(INTRICATE.replace('"people"', '"orl"'), encoding="utf-8")
    assert read_study_file(tmp_path / "out.toml") == read_study_file(tmp_path / "in.toml")


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.stem)
def test_the_form_changes_no_example_that_passes_through_it(ada, file):
    spec = read_study_file(file)
    page = ada.browser.post(NEW, {"toml": write_toml(tidy_settings(spec)), "action": "form"})
    [text] = Fields(ada.fill(NEW, page, "redraw").text).sent["toml"]
    assert parse_settings(tomllib.loads(text)) == spec


def test_chains_calibration_and_attacks_are_set_in_the_form(ada):
    list_set(ada)
    changes = {"conditions__1__calibrate": "30%", "conditions__2__after": "retouch"}
    changes |= {"recognizers__against": "dlib", "recognizers__held_out": "facenet"}
    page = ada.fill(NEW, attack__jpeg="75", **changes)
    assert "for calibration. The nearest valid value is 20" in read_error(page, "photos.people")
    ada.fill(NEW, page, photos__people="20")
    spec = Study.objects.get().spec
    retouch, pixelate = spec.conditions.values()
    assert (retouch.calibrate, pixelate.after, spec.attack.jpeg) == (0.3, "retouch", 75)


def test_text_that_is_not_a_study_stays_in_the_editor(ada):
    for text, reason in ("a = [", "not valid TOML"), ("phtos = 1", "photos"), ("a." * 200, "deep"):
        page = ada.browser.post(NEW, {"toml": text, "action": "save"}).text
        assert f"\n{text}</textarea>" in page
        assert reason in page.split('role="alert"')[1]


TEXT = st.text(st.characters(codec="utf-8"), min_size=1, max_size=30).map(lambda text: f"a{text}z")


@given(TEXT, TEXT, st.integers(0, 2**63 - 1), st.floats(0.5, 64))
def test_any_study_survives_its_toml(name, consent, seed, sigma):
    changes = {"conditions": {name: {"method": "blur", "sigma": sigma}}, "seed": seed}
    spec = parse_settings(SETTINGS | changes | {"texts": {"consent": consent}})
    assert parse_settings(read_toml(write_toml(tidy_settings(spec)).encode(), "test")) == spec


@pytest.mark.parametrize("key", ["folder", "confounders", "decoys", "attributes", "condition"])
def test_no_path_can_be_named_through_the_web(ada, ben, key, tmp_path):
    list_set(ada)
    list_set(ben, "his")
    for path in str(tmp_path), "../studies", "orl/../his", "~", "his", "orl/", "https://a.invalid/":
        sections = {"photos": {"folder": "orl", key: path}}
        if key == "condition":
            sections = {"Conditions": {"x": {" Folder": path}}}
        typed = {k: v for k, v in SETTINGS.items() if k not in map(str.lower, sections)} | sections
        for sent in {"settings": typed}, {"toml": write_toml(typed)}:
            [problem] = ada.call("post", "studies/", sent).json()["settings"].values()
            assert "is not one of your" in problem
        page = ada.browser.post(NEW, {"toml": write_toml(typed), "action": "save"})
        assert "is not one of your" in page.text
    assert Study.objects.count() == 0


def test_a_new_setting_that_holds_a_path_is_found_and_has_no_allowed_value(ada):
    class Inner(Section):
        one: Folder | None = None
        many: list[Folder] = []
        file: Annotated[Path, "weights"] = Path("w")
        plain: str = "text"

    class Outer(Section):
        parts: dict[str, list[Inner]]

    list_set(ada)
    found = dict(list_paths(Outer(parts={"a": [Inner(one="orl", many=["orl"])]})))
    assert [key[-1] for key in found] == ["one", "many", "file"]
    assert [name_choices(key, ada.user.photo_sets.all()) for key in found] == [{}] * 3


def test_the_plan_agrees_with_the_power_command(ada):
    list_set(ada, people=40)
    typed = SETTINGS | {"tasks": {"preference": {"trials": 20}}}
    power = json.loads(facestudy("power", "--width", 0.18, "--format", "json").out)["power"][0]
    typed["recruiting"] = {"raters": power["raters"]}
    plan = ada.call("post", "plans/", {"settings": typed, "pay": 15}).json()
    assert plan["tasks"][0]["width"] == pytest.approx(power["estimate"])
    assert (plan["photos"], plan["minutes"]) == (120, pytest.approx(2 + 22 * 4 / 60))
    assert plan["cost"] == round(power["raters"] * plan["minutes"] / 60 * 15, 2)
    page = ada.browser.post(NEW, {"toml": write_toml(typed), "action": "plan", "pay": "15"})
    assert f"{plan['cost']:.2f}" in page.text
    assert "within ±9 points" in page.text


def test_edits_keep_what_they_can_and_launch_freezes_the_design(ada):
    ada.upload()
    study = ada.prepare(launch=False, recruiting=PROLIFIC)
    assert Visitor(study, {"PROLIFIC_PID": "p1"}).join()["step"] == "paused"
    assert Visitor(study, key=study.preview_key).take_part()["step"] == "complete"
    assert "has not been launched" in ada.call("post", "studies/pilot/open/").json()["detail"]
    ada.fill(DESIGN, texts__consent="Approved")
    assert ada.get("studies/pilot/")["status"] == "ready"
    ada.fill(DESIGN, tasks__preference__attention="2")
    assert ada.get("studies/pilot/")["status"] == "draft"
    assert "is a draft" in ada.call("post", "studies/pilot/launch/").json()["detail"]
    assert "is a draft" in facestudy("export", "pilot", "--out", settings.HOME / "never").err
    assert len(list(study.folder.glob("protected/*/*/*.png"))) == 6

    study = ada.prepare(slug="live", recruiting=PROLIFIC)
    assert "conditions.1.sigma" not in Fields(ada.browser.get("/studies/live/design/").text).sent
    ada.fill("/studies/live/design/", recruiting__raters="50", conditions__1__sigma="9")
    typed = ada.get("studies/live/")["settings"]
    assert (typed["recruiting"]["raters"], typed["conditions"]["blur"]["sigma"]) == (50, 2)
    typed["photos"]["folder"] = "/"
    refused = ada.call("put", "studies/live/", {"settings": typed}).json()["settings"]
    assert list(refused) == ["photos.folder"]
    for action, status in ("pause", "paused"), ("open", "open"), ("close", "closed"):
        assert ada.call("post", f"studies/live/{action}/").json()["status"] == status


def test_changing_the_photo_set_drops_what_came_from_the_old_one(ada):
    ada.upload()
    ada.upload(list_faces(2, 5), "other")
    study = ada.prepare(launch=False)
    ada.fill(DESIGN, photos__folder="other")
    assert [path.name for path in study.folder.iterdir() if path.is_dir()] == []


def test_the_web_and_the_commands_do_not_take_each_others_slugs(ada, tmp_path):
    list_set(ada)
    (settings.MEDIA_ROOT / "unfinished").mkdir()
    assert "'unfinished-2' is free" in ada.create(slug="Unfinished").json()["settings"]["slug"]
    ada.create()
    (tmp_path / "pilot.toml").write_bytes(ada.get("studies/pilot/study.toml"))
    assert tomllib.loads((tmp_path / "pilot.toml").read_text())["photos"] == {"folder": "orl"}
    assert (
        "belongs to the account ada" in facestudy("run", tmp_path / "pilot.toml", "--replace").err
    )


def test_a_colleagues_clone_needs_their_own_photos(ada, ben):
    list_set(ada)
    ada.create()
    ada.share(Study.objects.get(), ben, "editor")
    assert ben.fill(DESIGN, seed="5").status_code == 302
    assert "photos.folder" in ben.call("post", "studies/pilot/clone/").json()["settings"]
    list_set(ben, "his")
    form = ben.browser.post("/studies/pilot/clone/").url
    assert ben.fill(form, photos__folder="his").url == "/studies/herons-at-dusk-copy/"
    assert ben.user.studies.get().spec.seed == 5


ODD = st.recursive(
    st.sampled_from([None, True, -1, 10**30, 0.5, "", "orl", "blur", "nan", "\0", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["method", "folder", "settings", "blur", "\ud800"]), inner
        )
    ),
    max_leaves=4,
)


def test_odd_settings_get_an_answer_and_never_a_crash(ada):
    list_set(ada)
    form = Fields(ada.browser.get(NEW).text).sent

    @given(st.sampled_from([*StudySpec.model_fields, "\ud800"]), ODD, ODD)
    def send_json(key, value, pay):
        for sent in {"settings": SETTINGS | {key: value}}, {"settings": SETTINGS, "pay": pay}:
            assert ada.call("post", "plans/", json.dumps(sent)).status_code in (200, 400)

    @given(st.sampled_from(list(form)), st.sampled_from(["", "nan", "1e999", "\0", "a = 1", "[a]"]))
    def send_form(name, text):
        assert ada.browser.post(NEW, form | {name: text, "action": "plan"}).status_code == 200

    send_json()
    send_form()
