"""Every URL, tried with every method by everyone who should find it shut."""

import re

import pytest
from django.apps import apps
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver

from studies.middleware import POLICY
from studies.models import Job, Photo, Rater, Study
from studies.reporting.snapshots import lock_snapshots, refresh_snapshots
from tests.studies.raters import PROLIFIC, Visitor, prolific_ids
from tests.studies.researchers import Researcher

METHODS = "GET", "POST", "PUT", "PATCH", "DELETE"
PUBLIC = {"", "signout/", "api/schema/"}
EACH_ACCOUNTS_OWN = {
    *("password/", "account/", "photos/", "new/", "new/design/", "jobs/"),
    *(f"api/{name}/" for name in ("photosets", "studies", "templates", "plans", "jobs", "tokens")),
}
STUDY = "studies/<slug:slug>/"
VIEWERS_READ = {
    *(root + STUDY + end for root in ("", "api/") for end in ("", "live/", "raters/", "gallery/")),
    *(root + STUDY + "export.zip" for root in ("", "api/")),
    *("api/" + STUDY + end for end in ("results/", "files/<path:name>", "gallery/photo.png")),
    "api/jobs/<int:number>/",
}
OWNERS_ALONE = re.compile(r"photos(ets)?/<|tokens/<|/(sharing|members|delete)/")
QUERY = "?photo=s01/1.png&condition=original"


def list_routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(each, "url_patterns"):
            yield from list_routes(each.url_patterns, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern)


class World:
    """Ada's launched study and her photos, shared with a viewer and an editor."""

    def __init__(self, ada):
        self.owner, self.viewer, self.editor = ada, Researcher("vi"), Researcher("ed")
        self.photo_set = ada.upload(source="Kestrel archive")
        self.study = ada.prepare(recruiting=PROLIFIC)
        self.member = ada.share(self.study, self.viewer, "viewer")
        ada.share(self.study, self.editor, "editor")
        Visitor(self.study, prolific_ids(1)).take_part()
        self.rater = Visitor(self.study, prolific_ids(2))
        self.rater.join()
        refresh_snapshots()

    def fill(self, route):
        numbers = {
            "jobs/": self.study.jobs.first().pk,
            "tokens/": self.owner.user.tokens.get().pk,
            "photos": self.photo_set.photos.first().pk,
            "studies/": self.member,
            "signin/": self.owner.user.pk,
        }
        values = {
            "slug": "pilot" if "studies/" in route else "orl",
            "number": next((n for word, n in numbers.items() if word in route), None),
            "name": "approve.txt" if "payments" in route else "raters.csv",
            "person": "s01",
            "trial": 1,
            "place": 1,
            **dict.fromkeys(["key", "code", "token"], "guess"),
        }
        return "/" + re.sub(r"<\w+:(\w+)>", lambda found: str(values[found[1]]), route) + QUERY


@pytest.fixture
def world(ada):
    return World(ada)


def dump_studies():
    return {m: list(m.objects.values()) for m in apps.get_app_config("studies").get_models()}


def is_shut(reply):
    signing_in = reply.status_code == 302 and reply.url.split("?")[0] == "/"
    return signing_in or reply.status_code in (401, 403, 404, 405)


def walk(world, client, routes, hidden):
    """Give what answered. No reply may hold a `hidden` text, or lack the security policy."""
    found = set()
    for route in routes:
        for method in METHODS:
            if (method, route) != ("POST", "signout/"):
                reply = client.generic(method, world.fill(route), "{}", "application/json")
                body = reply.getvalue().decode(errors="replace")
                assert [text for text in hidden if text in body] == [], (method, route)
                assert reply["Content-Security-Policy"] == POLICY
                found |= set() if is_shut(reply) else {(method, route)}
    return found


def test_nothing_is_open_that_should_not_be(world, ben):
    routes, study = list(list_routes()), world.study
    editors = [study.link_key, study.preview_key, "DONE123", prolific_ids(1)["PROLIFIC_PID"]]
    private = ["Kestrel archive", world.rater.visit["token"], world.owner.key]
    everything = [*editors, *private, study.title, Rater.objects.first().pseudonym]
    before = dump_studies()

    def list_open(client, hidden, among=routes):
        among = [
            route for route in among if route != "api/schema/"
        ]  # It is slow, and alike for all.
        return {pair for pair in walk(world, client, among, hidden) if pair[1] not in PUBLIC}

    assert walk(world, Client(), ["api/schema/"], everything) == {("GET", "api/schema/")}
    assert list_open(Client(), everything) == set()
    rater = Client(headers={"Authorization": f"Bearer {world.rater.visit['token']}"})
    assert list_open(rater, everything, [r for r in routes if "api/rate/" not in r]) == set()
    for client in ben.browser, ben.script:
        assert {route for _, route in list_open(client, everything)} <= EACH_ACCOUNTS_OWN
    for client in world.viewer.script, world.viewer.browser:
        opened = {p for p in list_open(client, editors + private) if p[1] not in EACH_ACCOUNTS_OWN}
        reads = {route for method, route in opened if method == "GET"}
        assert {route for _, route in opened} <= VIEWERS_READ
        assert {pair for pair in opened if pair[0] != "GET" and "api/" in pair[1]} == set()
    assert reads == VIEWERS_READ
    owners = [route for route in routes if OWNERS_ALONE.search(route) and "/rate/" not in route]
    assert list_open(world.editor.browser, private, owners) == set()
    assert world.editor.call("delete", "studies/pilot/?confirm=pilot").status_code == 403
    assert dump_studies() == before

    # The addresses were real ones: for the owner, each exists.
    for route in routes:
        if not re.search(r"rate/|signin/|join/|schema/", route):
            assert world.owner.browser.get(world.fill(route)).status_code in (200, 302, 405), route


def test_query_counts_do_not_grow_with_rows(world):
    ada, routes = (
        world.owner,
        [r for r in list_routes() if not re.search("rate/|sign|join/|schema|zip", r)],
    )

    def count_queries():
        counts = {}
        refresh_snapshots()
        for route in routes:
            path = world.fill(route)
            with lock_snapshots(), CaptureQueriesContext(connection) as queries:
                ada.browser.get(path)
            counts[route] = len(queries)
        return counts

    few = count_queries()
    for number in range(3, 7):
        Visitor(world.study, prolific_ids(number)).take_part()
        Visitor(world.study, prolific_ids(10 + number)).join()
        ada.share(world.study, Researcher(f"r{number}"), "viewer")
        other = ada.user.photo_sets.create(slug=f"set{number}", name="More")
        other.jobs.create(kind="scan", state="done")
        Photo.objects.create(
            photo_set=world.photo_set, person=f"p{number}", checked=True, has_thumbnail=True
        )
        Job.objects.create(
            study=Study.objects.get(slug=ada.create(slug=f"s{number}").json()["slug"]),
            kind="protect",
            state="failed",
        )
    assert count_queries() == few
    assert max(few.values()) < 20
