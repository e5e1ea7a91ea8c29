from datetime import timedelta

import pytest
from django.core import serializers
from django.utils import timezone

from studies.models import Rater
from tests.studies.raters import PROLIFIC, Visitor, prolific_ids
from tests.tools import facestudy

SONA = {
    "recruiter": "sona",
    "complete": {"url": "https://school.example/credit.aspx?survey_code={id}"},
}
SCREENING = [{"question": "Glasses?", "options": ["Yes", "No"], "accept": ["No"]}]


def go_idle(visitor):
    long_ago = timezone.now() - timedelta(minutes=21)
    Rater.objects.filter(token=visitor.visit["token"]).update(seen_at=long_ago)


def test_a_prolific_recruit_resumes_on_another_device_and_sees_the_code_again(make_study):
    study = make_study(recruiting=PROLIFIC)
    phone, laptop = Visitor(study, prolific_ids(1)), Visitor(study, prolific_ids(1))
    phone.join()
    phone.answer(slice(3))
    assert [trial["answered"] for trial in laptop.arrive()["trials"][:4]] == [
        True,
        True,
        True,
        False,
    ]
    laptop.take_part()
    ending = Visitor(study, prolific_ids(1)).arrive()
    assert (ending["code"], Rater.objects.count()) == ("DONE123", 1)
    assert ending["url"] == "https://app.prolific.com/submissions/complete?cc=DONE123"


@pytest.mark.parametrize(
    ("recruiting", "own", "guessed"),
    [
        (SONA, {"survey_code": "1234"}, {"survey_code": "1234"}),
        (PROLIFIC, prolific_ids(1), prolific_ids(1) | {"SESSION_ID": "guess"}),
        (PROLIFIC, {"PROLIFIC_PID": "p"}, {"PROLIFIC_PID": "p"}),
        (
            PROLIFIC | {"recruiter": "connect"},
            {"participantId": "A", "assignmentId": "B"},
            {"participantId": "A"},
        ),
    ],
)
def test_an_id_alone_opens_nobodys_visit(make_study, recruiting, own, guessed):
    study = make_study(recruiting=recruiting)
    owner = Visitor(study, own)
    owner.take_part()
    refusal = {"step": "elsewhere", "code": "", "url": ""}
    assert Visitor(study, guessed).arrive() == Visitor(study, guessed).join() == refusal
    assert owner.arrive()["step"] == "complete"


def test_sona_gets_its_survey_code_back(make_study):
    ending = Visitor(make_study(recruiting=SONA), {"survey_code": "1234"}).take_part()
    assert ending["url"] == "https://school.example/credit.aspx?survey_code=1234"


@pytest.mark.parametrize(
    "parameters", [{}, {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}, {"PROLIFIC_PID": "=1+1"}]
)
def test_a_link_without_a_real_id_is_refused(make_study, parameters):
    assert Visitor(make_study(recruiting=PROLIFIC), parameters).join()["step"] == "bad_link"


def test_an_invitation_admits_one_rater(make_study):
    study = make_study(recruiting={"recruiter": "invitations"})
    links = facestudy("invite", "faces", "--count", 2).out.split()
    assert facestudy("invite", "faces").out.split() == links
    code = {"invitation": links[0].split("=")[1]}
    assert Visitor(study, code).join()["token"] == Visitor(study, code).join()["token"]
    assert Visitor(study, {"invitation": "0" * 32}).join()["step"] == "bad_link"


@pytest.mark.parametrize("missing", ["consent", "adult"])
def test_nothing_is_stored_without_an_adults_consent(make_study, missing):
    ending = Visitor(make_study(recruiting=PROLIFIC), prolific_ids(1)).join(**{missing: False})
    assert (ending["step"], ending["code"], Rater.objects.count()) == ("no_consent", "NO1", 0)


def test_someone_screened_out_takes_no_slot_and_cannot_try_again(make_study):
    study = make_study(recruiting=PROLIFIC | {"raters": 1}, screening=SCREENING)
    first = Visitor(study, prolific_ids(1))
    assert "screening" in first.join(screening=["Maybe"])
    assert first.join(screening=["Yes"])["code"] == first.join(screening=["No"])["code"] == "OUT1"
    assert first.finish().json()["code"] == "OUT1"
    assert Visitor(study, prolific_ids(2)).join(screening=["No"])["step"] == "trials"


def test_an_abandoned_slot_is_reissued_and_the_study_closes_at_its_quota(make_study):
    study = make_study(recruiting=PROLIFIC | {"raters": 2})
    first, second, third = (Visitor(study, prolific_ids(n)) for n in range(3))
    first.join()
    second.take_part()
    assert third.arrive()["code"] == "FULL1"
    go_idle(first)
    third.take_part()
    rows = study.raters.order_by("pk").values_list("slot", "status")
    assert list(rows) == [(0, "abandoned"), (1, "complete"), (0, "complete")]
    assert "closed; 2 of 2 finished" in facestudy("study").out
    assert Visitor(study, prolific_ids(4)).join()["step"] == "full"
    assert first.take_part()["code"] == "DONE123"  # Having done the work, they are still paid.


def test_a_rater_who_returns_in_time_has_their_slot_back(study):
    visitor = Visitor(study)
    visitor.join()
    go_idle(visitor)
    facestudy("study")
    assert Rater.objects.get().status == "abandoned"
    visitor.answer(slice(1))
    Visitor(study).join()
    assert list(study.raters.order_by("pk").values_list("slot", "status")) == [
        (0, "active"),
        (1, "active"),
    ]


def test_a_paused_study_admits_nobody_but_lets_raters_finish(study):
    early = Visitor(study)
    early.join()
    facestudy("study", "pause", "faces")
    assert Visitor(study).join()["step"] == "paused"
    assert early.take_part()["step"] == "complete"
    facestudy("study", "open", "faces")
    assert Visitor(study).join()["step"] == "trials"


def test_one_visitor_cannot_fill_an_open_study_and_no_address_is_stored(make_study):
    study = make_study(recruiting={"raters": 20})
    steps = [Visitor(study, address=f"2001:db8::{n}").join()["step"] for n in range(6)]
    assert steps == ["trials"] * 4 + ["limited"] * 2
    assert Visitor(study, address="192.0.2.7").join()["step"] == "trials"
    stored = serializers.serialize("json", Rater.objects.all())
    assert "192.0.2.7" not in stored and "2001:db8" not in stored


def test_previews_count_nowhere_and_earn_no_code(make_study, tmp_path):
    study = make_study(recruiting=PROLIFIC | {"raters": 1})
    assert Visitor(study, key=study.preview_key).take_part()["code"] == ""
    assert "open; 0 of 1 finished" in facestudy("study").out
    assert "0 answers" in facestudy("export", "faces", "--out", tmp_path).err
    Visitor(study, prolific_ids(1)).join()
    assert study.raters.get(kind="person").slot == 0


def test_one_browser_in_two_studies_is_two_raters(make_study):
    first, second = Visitor(make_study()), Visitor(make_study(slug="other"))
    second.arrival, second.client = first.arrival, first.client
    first.take_part()
    assert second.arrive() == {"step": "consent"}
    assert not first.client.cookies
