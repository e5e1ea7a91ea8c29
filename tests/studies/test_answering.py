import json

import pytest
from django.db import IntegrityError, OperationalError, connection

from studies.models import Answer, Rater
from tests.studies.raters import PROLIFIC, Visitor, make_answer, prolific_ids
from tests.tools import facestudy


@pytest.fixture
def visitor(make_study):
    visitor = Visitor(make_study(recruiting=PROLIFIC), prolific_ids(1))
    visitor.join()
    return visitor


def test_a_replay_is_harmless_and_the_database_keeps_one_answer(visitor):
    assert (
        visitor.answer(slice(1), choice="no").json()
        == visitor.answer(slice(1), choice="yes").json()
    )
    assert Answer.objects.get().choice == "no"
    with pytest.raises(IntegrityError):
        Answer.objects.create(trial=Answer.objects.get().trial, response_ms=1, shown_px=1)


@pytest.mark.parametrize(
    "changes",
    [
        {"choice": "banana"},
        {"choice": "left"},
        {"trial": 999},
        {"confidence": 2},
        {"response_ms": -1},
        {"shown_px": "x"},
    ],
)
def test_only_what_was_offered_is_accepted(visitor, changes):
    first, second = visitor.visit["trials"][:2]
    sent = [make_answer(first), make_answer(second) | changes]
    assert (visitor.send("post", "answers", sent).status_code, Answer.objects.count()) == (400, 0)


@pytest.mark.parametrize("body", ["{", "null", '{"trial": 1}', "[" * 100_000, "[1]"], ids=range(5))
def test_a_malformed_request_gets_a_plain_refusal(visitor, body):
    assert visitor.send("post", "answers", body).status_code == 400


def test_no_code_is_given_until_every_answer_is_stored(visitor):
    visitor.answer(slice(-1))
    early = visitor.finish()
    assert early.status_code == 409
    assert "DONE123" not in early.text + visitor.client.get(f"/rate/{visitor.link[6:]}/").text
    visitor.answer()
    assert visitor.finish().json()["code"] == "DONE123"


@pytest.mark.django_db(transaction=True)
@pytest.mark.sqlite
def test_a_full_disk_acknowledges_nothing_and_gives_no_code(make_study):
    study = make_study(recruiting=PROLIFIC)
    visitors = [Visitor(study, prolific_ids(n)) for n in range(25)]
    for visitor in visitors:
        visitor.join()
    codes = 0
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA max_page_count = 1")  # SQLite then cannot grow, as on a full disk.
        try:
            with pytest.raises(OperationalError, match="disk is full"):
                for visitor in visitors:
                    codes += visitor.take_part()["code"] == "DONE123"
            assert visitor.finish().status_code == 409
        finally:
            cursor.execute("PRAGMA max_page_count = 4294967294")
    assert Answer.objects.count() == codes * len(visitor.visit["trials"])
    assert visitor.take_part()["code"] == "DONE123"


def test_nothing_sent_to_a_rater_names_a_condition_a_person_or_a_right_answer(make_study):
    study = make_study(
        tasks={"identification": {"gold": 2}, "preference": {"gold": 1, "repeats": 1}}
    )
    visitor = Visitor(study)
    visit, photo = visitor.join(), visitor.send("get", "trials/2/photos/2")
    sent = (
        json.dumps(visit) + str(photo.headers) + visitor.client.get(f"/rate/{study.link_key}/").text
    )
    assert not [
        word for word in ("blur", "pixelate", "s01", "gold", "damaged", "repeat") if word in sent
    ]
    assert sum(bool(trial["instructed"]) for trial in visit["trials"]) == 2
    assert photo.content.startswith(b"\x89PNG")


def test_a_photo_needs_the_token_of_a_visit_under_way(visitor, client):
    assert client.get("/api/rate/trials/1/photos/1/").status_code == 401
    assert (
        client.get(
            "/api/rate/trials/1/photos/1/", headers={"Authorization": "Bearer x"}
        ).status_code
        == 401
    )
    assert [visitor.send("get", f"trials/1/photos/{n}").status_code for n in range(5)] == [
        404,
        200,
        200,
        404,
        404,
    ]
    visitor.take_part()
    assert visitor.send("get", "trials/1/photos/1").status_code == 404


def test_withdrawing_midway_erases_the_answers_and_frees_the_slot(visitor):
    visitor.answer(slice(4))
    assert visitor.send("delete", "visit").json()["code"] == ""
    assert visitor.answer().status_code == 400
    assert visitor.finish().json()["step"] == "withdrawn"
    assert (Answer.objects.count(), Rater.objects.get().holds_slot) == (0, False)


def test_withdrawing_afterwards_erases_the_answers_but_not_the_pay(visitor, tmp_path):
    visitor.answer()
    visitor.finish(comment="Private")
    assert visitor.send("delete", "visit").json()["code"] == "DONE123"
    assert (Answer.objects.count(), Rater.objects.get().comment) == (0, "")
    facestudy("payments", "faces", "--out", tmp_path)
    assert (tmp_path / "approve.txt").read_text().split() == [prolific_ids(1)["PROLIFIC_PID"]]


def test_only_failed_instructed_checks_cost_pay(make_study, tmp_path):
    recruiting = PROLIFIC | {"failed_checks": {"code": "FAIL1"}}
    study = make_study(
        recruiting=recruiting, exclude={"min_median_ms": 500, "max_failed_attention": 0}
    )
    codes = []
    for number, failures in enumerate([0, 1, 2]):
        visitor = Visitor(study, prolific_ids(number))
        checks = [trial for trial in visitor.join()["trials"] if trial["instructed"]]
        wrong = {"yes": "no", "no": "yes", "left": "tie", "tie": "right", "right": "left"}
        visitor.send(
            "post",
            "answers",
            [make_answer(t, choice=wrong[t["instructed"]]) for t in checks[:failures]],
        )
        codes.append(visitor.take_part(response_ms=100)["code"])
    assert codes == ["DONE123", "DONE123", "FAIL1"]
    assert (
        "0 of 3 people analyzed" in facestudy("export", "faces", "--out", tmp_path / "results").err
    )
    facestudy("payments", "faces", "--out", tmp_path, "--bonus", "0.50")
    ids = [prolific_ids(number)["PROLIFIC_PID"] for number in range(3)]
    assert (tmp_path / "bonus.csv").read_text() == f"{ids[0]},0.50\n{ids[1]},0.50\n"
    assert (
        (tmp_path / "review.csv")
        .read_text()
        .splitlines()[1]
        .startswith(f"{ids[2]},complete,failed_checks,14,2,")
    )
    assert "two decimals" in facestudy("payments", "faces", "--out", tmp_path, "--bonus", "50").err
    exported = b"".join(path.read_bytes() for path in (tmp_path / "results").rglob("*.*"))
    assert not [secret for secret in [*ids, "DONE123"] if secret.encode() in exported]


def test_storing_takes_the_same_queries_for_one_answer_and_many(visitor, django_assert_num_queries):
    for trials in slice(1), slice(1, None):
        with django_assert_num_queries(5):
            visitor.answer(trials)
