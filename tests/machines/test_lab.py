"""One installation on PostgreSQL, Redis and S3, with two web processes and two workers."""

import io
import json
import os
import signal
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image, ImageChops
from websockets.sync.client import connect

from protection.decoys import Decoys
from protection.methods import Anonymize
from protection.protect import Protector
from tests.servers import wait_for
from tests.studies.crowd import Crowd
from tests.studies.raters import PROLIFIC, prolific_ids
from tests.studies.researchers import SETTINGS, list_faces
from tests.tools import copy_people, facestudy_apart, orl

RATERS = 12
ANSWERS = """
    SELECT token, position, choice, response_ms FROM studies_answer
    JOIN studies_trial trial ON trial.id = trial_id JOIN studies_rater rater ON rater.id = rater_id
    JOIN studies_study study ON study.id = study_id WHERE slug = '{}'
"""


@pytest.fixture(scope="module")
def pilot(lab):
    lab.upload(list_faces(9), "orl")
    lab.upload({f"{n}.png": orl(n).read_bytes() for n in (30, 31)}, "decoys")
    conditions = {"pixelate": {}, "anonymize": {}, "blur": {"after": "anonymize"}}
    return launch(lab, "pilot", photos={"folder": "orl", "decoys": "decoys"}, conditions=conditions)


def launch(lab, slug, **changes):
    settings = SETTINGS | {"slug": slug, "recruiting": PROLIFIC | {"raters": RATERS}} | changes
    lab.call("post", "studies/", json={"settings": settings})
    lab.finish(lab.call("post", f"studies/{slug}/protect/")["id"])
    lab.call("post", f"studies/{slug}/launch/")
    return lab.select(f"SELECT link_key FROM studies_study WHERE slug = '{slug}'")[0][0]


def test_raters_lose_nothing_while_redis_is_down_and_postgresql_restarts(lab, pilot):
    cookie = f"sessionid={lab.browser.cookies['sessionid']}"
    address = lab.addresses[0]
    socket = f"{address.replace('http', 'ws')}/studies/pilot/live/"
    with ThreadPoolExecutor(RATERS) as pool:
        with connect(
            socket, origin=address, additional_headers={"Cookie": cookie}, proxy=None
        ) as live:
            assert json.loads(live.recv(30))["active"] == 0
            lab.redis.stop()
            crowd = Crowd(pilot, lab.addresses, RATERS, pause=0.5).start(pool)
            wait_for(lambda: json.loads(live.recv(30))["active"])
        crowd.wait_for(40)
        health = lab.browser.get(f"{address}/health/")
        assert (health.status_code, health.json()["redis"], crowd.resent) == (200, False, [])
        lab.postgres.stop()
        wait_for(lambda: lab.browser.get(f"{address}/health/").status_code == 503)
        lab.postgres.start()
        assert crowd.collect_codes() == ["DONE123"] * RATERS
    assert sorted(lab.select(ANSWERS.format("pilot"))) == sorted(crowd.acknowledged)
    assert sorted(lab.select("SELECT slot FROM studies_rater")) == [(n,) for n in range(RATERS)]
    job = lab.call("post", "studies/pilot/rehearse/", json={"raters": 2})[
        "id"
    ]  # Its message is lost.
    lab.redis.start()
    lab.finish(job)
    wait_for(lambda: lab.browser.get(f"{address}/health/").json()["status"] == "ok")
    live = "studies/pilot/live/"
    wait_for(lambda: (lab.call("get", live)["fieldwork"] or {}).get("analyzed") == RATERS)
    logs = lab.read_logs()
    assert crowd.resent and "OperationalError" in logs
    for secret in pilot, prolific_ids(1)["PROLIFIC_PID"], *(a[0] for a in crowd.acknowledged):
        assert secret not in logs


def test_a_run_shares_its_photos_with_workers_and_outlives_one_killed_mid_batch(
    lab, pilot, tmp_path
):
    copy_people(tmp_path / "people", 16, 3)
    text = (
        'photos.folder = "people"\nrecognizers.against = ["dlib"]\nconditions.retouch.steps = 4\n'
    )
    (tmp_path / "shared.toml").write_text(text)
    first, second = lab.workers.values()
    for worker in first, second:
        worker.send_signal(signal.SIGSTOP)

    def count(condition):
        return len(lab.select(f"SELECT id FROM studies_batch WHERE {condition}"))

    run = lab.start("desk", "run", tmp_path / "shared.toml")
    wait_for(lambda: count("starts > 0"))
    run.send_signal(signal.SIGSTOP)
    started = count("starts > 0")
    first.send_signal(signal.SIGCONT)
    wait_for(lambda: count("starts > 0") > started)
    first.kill()
    done = count("done")
    second.send_signal(signal.SIGCONT)
    wait_for(lambda: count("done") > done)
    assert "Another `facestudy run`" in lab.run("run", tmp_path / "shared.toml").err
    run.send_signal(signal.SIGCONT)
    assert run.wait(120) == 0, lab.read_logs()
    keys = lab.list_keys("studies/shared/")
    assert (len(keys), {key.split("/")[3] for key in keys}) == (48, {"protected"})
    assert lab.select("SELECT * FROM studies_batch") == []
    lab.workers["worker1"] = lab.start("worker1", "worker")
    wait_for(lambda: not [n for _, _, names in os.walk(lab.folder) for n in names if ".png" in n])


def test_a_worker_protects_as_one_machine_does(lab, pilot, tmp_path):
    (tmp_path / "decoys").mkdir()
    for number in 30, 31:
        (tmp_path / f"decoys/{number}.png").write_bytes(orl(number).read_bytes())
    protector = Protector([Anonymize()], [], Decoys(tmp_path / "decoys"), every_face=False)
    list(protector.protect_files([(orl(2), tmp_path / "out/01.png")]))
    sent = lab.call("get", "studies/pilot/gallery/photo.png?photo=s02/1.png&condition=anonymize")
    alone = Image.open(tmp_path / "out/01.png").convert("RGB")
    difference = ImageChops.difference(Image.open(io.BytesIO(sent.content)), alone)
    assert difference.convert("L").getextrema()[1] <= 1


def test_news_and_limits_cross_between_processes(lab, pilot):
    code = (
        "import asyncio; from studies import limits, news\n"
        "async def hear():\n"
        "    task = asyncio.create_task(news.listen('topic', heard := asyncio.Event()))\n"
        "    while not heard.is_set(): await asyncio.to_thread(news.announce, 'topic')\n"
        "asyncio.run(asyncio.wait_for(hear(), 30))\n"
        "print(limits.spend_allowance('door', 1, 600))"
    )
    assert [lab.run("shell", "-v0", "-c", code).out for _ in range(2)] == ["True\n", "False\n"]


def test_a_backup_moves_the_installation_to_one_machine(lab, pilot, tmp_path):
    assert lab.run("backup", tmp_path / "all.zip").status == 0
    alone = {"FACESTUDY_HOME": tmp_path / "home", "DATABASE_URL": ""}
    assert facestudy_apart("restore", tmp_path / "all.zip", **alone).status == 0
    assert facestudy_apart("export", "pilot", "--out", tmp_path / "out", **alone).status == 0
    exported = zipfile.ZipFile(io.BytesIO(lab.call("get", "studies/pilot/export.zip").content))
    for name in "results.json", "answers.csv", "study.json":
        assert exported.read(name) == (tmp_path / "out" / name).read_bytes()
    files = (path for path in tmp_path.glob("home/*/**/*.*") if path.is_file())
    assert {f"lab/{path.relative_to(tmp_path / 'home')}" for path in files} == {*lab.list_keys()}


def test_erasing_reaches_the_bucket(lab, pilot):
    clone = lab.call("post", "studies/pilot/clone/")["slug"]
    assert any("/s01/" in key for key in lab.list_keys(f"studies/{clone}/"))
    shown = len(lab.list_keys("studies/pilot/shown/"))
    lab.call("delete", "photosets/orl/people/s01/")
    assert not [key for key in lab.list_keys() if "/s01/" in key and "/shared/" not in key]
    assert 0 < len(lab.list_keys("studies/pilot/shown/")) < shown
    lab.call("delete", "studies/pilot/?confirm=pilot")
    lab.call("delete", "photosets/orl/")
    assert lab.list_keys("studies/pilot/") + lab.list_keys("photosets/orl") == []
