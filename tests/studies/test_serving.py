"""Health, logs, and the settings of a deployment."""

import logging

import pytest
from django.db import DataError, transaction
from django.http import HttpResponse

from facestudy.logs import Formatter
from studies.models import Invitation
from studies.rating import joining
from studies.rating.commits import commit
from tests.studies.raters import PROLIFIC, Visitor, prolific_ids
from tests.tools import facestudy_apart


def test_health_answers_any_host_without_signing_in(db, client, settings):
    settings.SECURE_SSL_REDIRECT = True
    reply = client.get("/health/", headers={"Host": "10.0.0.7"})
    assert reply.json() == {"status": "ok", "database": True, "disk": True}


def test_a_deployment_behind_https_passes_djangos_checks():
    options = "--deploy", "--fail-level", "WARNING"
    variables = {"FACESTUDY_URL": "https://study.example.org", "DJANGO_ALLOW_ASYNC_UNSAFE": ""}
    ran = facestudy_apart("check", *options, **variables)
    assert ran.status == 0, ran.err


@pytest.mark.parametrize(
    ("variables", "problem"),
    [
        ({"DATABASE_URL": "mysql://me:hunter2@db/x"}, "should start with postgresql://"),
        ({"FACESTUDY_STORAGE": "s3://faces"}, "FACESTUDY_SECRET_KEY needs 50"),
    ],
)
def test_a_wrong_variable_is_named_and_not_quoted(variables, problem):
    ran = facestudy_apart("study", **variables)
    assert (ran.status, problem in ran.err, "hunter2" in ran.err) == (1, True, False)


def test_a_logged_failure_names_its_route_and_code_but_no_value(make_study, monkeypatch, caplog):
    def fail(study, arrival, screening):
        raise DataError(f"Key (recruit)=({arrival.recruit}) is wrong")

    monkeypatch.setattr(joining, "join", fail)
    visitor = Visitor(study := make_study(recruiting=PROLIFIC), prolific_ids(7))
    visitor.client.raise_request_exception = False
    with caplog.at_level(logging.ERROR):
        visitor.send(
            "post", f"{visitor.link}/join", visitor.arrival | {"consent": True, "adult": True}
        )
    [line] = map(Formatter().format, caplog.records)
    assert "Status 500 at /api/rate/links/<slug:key>/join/" in line
    assert line.endswith("DataError") and "in admit" in line
    assert study.link_key not in line and prolific_ids(7)["PROLIFIC_PID"] not in line


def test_a_request_that_fails_in_a_shared_commit_fails_alone(transactional_db, study):
    def store(code, status=200):
        def respond():
            Invitation.objects.create(study=study, code=code)
            return HttpResponse(status=status)

        return respond

    def hide_failure():
        transaction.set_rollback(True)
        return HttpResponse()

    def break_at_commit():
        Invitation.objects.create(study_id=study.pk + 1)
        return HttpResponse()

    for bad in store("bad", 500), hide_failure, break_at_commit:
        Invitation.objects.all().delete()
        replies = commit([store("a"), bad, store("b")])
        assert [reply.status_code for reply in replies] == [200, 503, 200]
        assert sorted(Invitation.objects.values_list("code", flat=True)) == ["a", "b"]
