"""Many raters at once on the production server, which is killed midway."""

import contextlib
import http.client
import json
import resource
import secrets
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from studies.models import Answer, Rater, Study, Trial
from tests.servers import wait_for
from tests.studies.crowd import Crowd
from tests.studies.raters import PROLIFIC
from tests.studies.test_run import TEXT
from tests.tools import copy_people, facestudy, serving

RATERS, DROPOUTS = 50, 15


def list_stored():
    columns = "trial__rater__token", "trial__position", "choice", "response_ms"
    return sorted(Answer.objects.values_list(*columns))


def test_fifty_at_once_lose_nothing_and_store_nothing_twice_across_a_kill(
    transactional_db, make_study
):
    study = make_study(recruiting=PROLIFIC | {"raters": RATERS})
    with ThreadPoolExecutor(RATERS) as pool:
        with serving() as (server, address):
            crowd = Crowd(study.link_key, [address], RATERS, DROPOUTS).start(pool)
            crowd.wait_for(200)
            server.kill()
        with serving(crowd.ports[0]):
            codes = crowd.collect_codes()
    assert crowd.resent
    assert list_stored() == sorted(crowd.acknowledged)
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
        crowd = Crowd(study.link_key, [address], RATERS, DROPOUTS).start(pool)
        while not all(visit.done() for visit in crowd.visits):
            assert facestudy("run", tmp_path / "import.toml", "--replace").status == 0
    assert crowd.collect_codes().count("DONE123") == RATERS - DROPOUTS
    assert (max(crowd.statuses), crowd.resent, Study.objects.count()) == (409, [], 2)


@pytest.mark.sqlite
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_acknowledges_nothing_and_raters_go_on_when_there_is_room(
    transactional_db, make_study
):
    """A limit on the size of the server's files stands for the disk."""
    study = make_study(recruiting=PROLIFIC)
    with serving(0, "--no-worker") as (server, address), ThreadPoolExecutor(10) as pool:
        crowd = Crowd(study.link_key, [address], 10, pause=0.05).start(pool)
        crowd.wait_for(20)
        room = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (1, room[1]))
        wait_for(lambda: crowd.statuses.count(503) > 20)
        assert list_stored() == sorted(crowd.acknowledged)
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, room)
        assert crowd.collect_codes() == ["DONE123"] * 10
    assert list_stored() == sorted(crowd.acknowledged)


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
