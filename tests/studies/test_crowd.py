"""Many raters at once on the production server, which is killed midway."""

import contextlib
import http.client
import json
import secrets
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from studies.models import Answer, Rater, Study, Trial
from tests.studies.raters import PROLIFIC, make_answer, prolific_ids
from tests.studies.test_run import TEXT
from tests.tools import copy_people, facestudy, serving

RATERS, DROPOUTS, PATIENCE_S = 50, 15, 120


class Crowd:
    def __init__(self, study, port):
        self.key, self.port = study.link_key, port
        self.gate = threading.Barrier(RATERS)
        self.acknowledged, self.statuses, self.resent = [], [], []

    def post(self, path, data, token=""):
        """Send until there is a reply, as the browser does."""
        headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {token}"} if token else {}
        )
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
            try:
                connection.request("POST", f"/api/rate/{path}/", json.dumps(data), headers)
                reply = connection.getresponse()
                self.statuses.append(reply.status)
                return json.load(reply)
            except (OSError, http.client.HTTPException, ValueError):
                self.resent.append(path)
                time.sleep(0.2)
            finally:
                connection.close()
        raise TimeoutError(path)

    def take_part(self, number):
        arrival = {"browser": secrets.token_hex(), "parameters": prolific_ids(number)}
        self.gate.wait()
        visit = self.post(f"links/{self.key}/join", arrival | {"consent": True, "adult": True})
        for trial in visit["trials"][: number % 13 if number < DROPOUTS else None]:
            answer = make_answer(trial, response_ms=number)
            self.post("answers", [answer], visit["token"])
            self.acknowledged.append((visit["token"], answer["trial"], answer["choice"], number))
        return self.post("finish", {}, visit["token"]).get("code")


def test_fifty_at_once_lose_nothing_and_store_nothing_twice_across_a_kill(
    transactional_db, make_study
):
    study = make_study(recruiting=PROLIFIC | {"raters": RATERS})
    with ThreadPoolExecutor(RATERS) as pool:
        with serving() as (server, address):
            crowd = Crowd(study, int(address.rpartition(":")[2]))
            visits = [pool.submit(crowd.take_part, number) for number in range(RATERS)]
            while len(crowd.acknowledged) < 200 and not all(visit.done() for visit in visits):
                time.sleep(0.005)
            server.kill()
        with serving(crowd.port):
            codes = [visit.result() for visit in visits]
    stored = Answer.objects.values_list(
        "trial__rater__token", "trial__position", "choice", "response_ms"
    )
    assert crowd.resent
    assert sorted(stored) == sorted(crowd.acknowledged)
    assert codes == [None] * DROPOUTS + ["DONE123"] * (RATERS - DROPOUTS)
    assert Counter(crowd.statuses).keys() == {200, 409}
    assert sorted(Rater.objects.values_list("slot", flat=True)) == list(range(RATERS))
    scored = Trial.objects.filter(rater__status="complete", kind="scored", task="preference")
    assert Counter(scored.values_list("first__condition", flat=True)) == {
        "blur": 70,
        "pixelate": 70,
    }


def test_raters_and_an_import_together_give_no_error(transactional_db, make_study, tmp_path):
    study = make_study(recruiting=PROLIFIC | {"raters": RATERS})
    copy_people(tmp_path / "people", 3, 2)
    (tmp_path / "import.toml").write_text(TEXT)
    with serving() as (_, address), ThreadPoolExecutor(RATERS) as pool:
        crowd = Crowd(study, int(address.rpartition(":")[2]))
        visits = [pool.submit(crowd.take_part, number) for number in range(RATERS)]
        while not all(visit.done() for visit in visits):
            assert facestudy("run", tmp_path / "import.toml", "--replace").status == 0
    assert [visit.result() for visit in visits].count("DONE123") == RATERS - DROPOUTS
    assert (max(crowd.statuses), crowd.resent, Study.objects.count()) == (409, [], 2)


def test_stalled_and_oversized_requests_hold_nobody_up(transactional_db, study):
    path = f"/api/rate/links/{study.link_key}/arrive/"
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    with serving() as (_, address), contextlib.ExitStack() as stack:
        place = "127.0.0.1", int(address.rpartition(":")[2])
        for _ in range(10):
            stalled = stack.enter_context(socket.create_connection(place))
            stalled.sendall(f"{head}Content-Length: 99\r\n\r\n{{".encode())
        statuses = []
        for body in json.dumps({"browser": secrets.token_hex()}), " " * 1_000_001:
            connection = http.client.HTTPConnection(*place, timeout=30)
            stack.callback(connection.close)
            connection.request("POST", path, body, {"Content-Type": "application/json"})
            statuses.append(connection.getresponse().status)
    assert statuses == [200, 413]
