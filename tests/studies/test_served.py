"""The API and the sockets, on the production server with its worker."""

import json
import os
import re
import subprocess
import sys

import pytest
import requests
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from facestudy.urls import sockets
from studies.models import Study
from tests.studies.raters import Visitor
from tests.studies.researchers import Researcher, list_faces, make_zip
from tests.studies.test_access import list_routes
from tests.tools import ROOT, facestudy, serving

PATIENCE_S = 60


@pytest.fixture(scope="module")
def address(django_db_setup):
    with serving() as (_, address):
        yield address


def listen(address, path, client=None, origin=None, **headers):
    if client:
        headers["Cookie"] = f"sessionid={client.cookies['sessionid'].value}"
    url = address.replace("http", "ws") + path
    return connect(url, origin=origin or address, additional_headers=headers, proxy=None)


def hear(socket, **wanted):
    while not wanted.items() <= (news := json.loads(socket.recv(PATIENCE_S))).items():
        pass
    return news


def test_the_script_in_the_docs_runs(transactional_db, ada, address, tmp_path):
    [script] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    padding = {"notes.bin": os.urandom(3_000_000)}  # More than other requests may hold.
    (tmp_path / "people.zip").write_bytes(make_zip(list_faces(4) | padding))
    variables = {"FACESTUDY_URL": address, "FACESTUDY_TOKEN": ada.key, "no_proxy": "127.0.0.1"}
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | variables,
        text=True,
        timeout=300,
    )
    assert "Machines (held-out dlib) found the person" in printed
    assert "Simulated raters recognized the person" in printed
    assert f"{address}/rate/{Study.objects.get(status='open').link_key}/" in printed
    assert r"\toprule" in (tmp_path / "preference.tex").read_text()


def test_a_strangers_upload_is_refused(transactional_db, clean_home, address):
    with requests.Session() as session:
        session.trust_env = False
        reply = session.post(f"{address}/api/photosets/", files={"archive": bytes(2_000_000)})
    assert reply.status_code == 401


def test_sockets_open_only_to_those_who_may_see_and_close_when_they_no_longer_may(
    transactional_db, study, ada, ben, address
):
    Study.objects.update(owner=ada.user)
    member = ada.share(study, viewer := Researcher("vi"), "viewer")
    job = study.jobs.create(kind="rehearse", state="done")
    scan = ada.user.photo_sets.create(slug="orl").jobs.create(kind="scan", state="done")
    shared, own = ["/studies/faces/live/", f"/jobs/{job.pk}/live/"], f"/jobs/{scan.pk}/live/"
    assert len(sockets) == len(shared)
    rater = Visitor(study)
    token = {"Authorization": f"Bearer {rater.join()['token']}"}
    elsewhere = {"client": ada.browser, "origin": "https://elsewhere.invalid"}
    refused = [
        (p, who) for p in [*shared, own] for who in ({}, token, {"client": ben.browser}, elsewhere)
    ]
    for path, who in [*refused, (own, {"client": viewer.browser})]:
        with pytest.raises(InvalidStatus, match="403"):
            listen(address, path, **who)

    with listen(address, shared[0], viewer.browser) as socket:
        news = hear(socket, active=1)
        assert study.link_key not in str(news)
        rater.answer()
        rater.finish()
        hear(socket, complete=1)
        ada.call("delete", f"studies/faces/members/{member}/")
        with pytest.raises(ConnectionClosed, match="4403"):
            hear(socket, never=True)
    with listen(address, own, ada.browser) as socket:
        hear(socket, state="done")
        ada.browser.post("/signout/")
        with pytest.raises(ConnectionClosed, match="4403"):
            hear(socket, never=True)


def test_the_schema_is_valid_and_has_every_endpoint(tmp_path):
    file = tmp_path / "schema.json"
    options = "--validate", "--fail-on-warn", "--format", "openapi-json", "--file", file
    assert facestudy("spectacular", *options).status == 0
    routes = {"/" + re.sub(r"<\w+:(\w+)>", r"{\1}", r) for r in list_routes() if r[:4] == "api/"}
    assert set(json.loads(file.read_text())["paths"]) == routes - {"/api/schema/"}
