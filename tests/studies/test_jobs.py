import io

import pytest
from django.conf import settings
from django.db import connection
from PIL import Image

from protection.progress import progress_bar, watch_progress
from studies.jobs.queue import cancel_job
from studies.jobs.running import MAX_STARTS, run_next_job
from studies.locks import hold
from studies.models import Job, Rater
from tests.studies.researchers import list_faces, make_zip, work
from tests.tools import orl


def test_a_watcher_hears_each_step_with_its_time_left():
    heard = []
    with watch_progress(lambda *news: heard.append(news)), progress_bar("Work", 3) as advance:
        for _ in range(3):
            advance(1)
    assert [news[:3] for news in heard] == [("Work", done, 3) for done in range(4)]
    assert (heard[0][3], heard[2][3] > 0, heard[3][3]) == (None, True, 0)


def test_a_cancelled_job_keeps_its_photos_and_a_retry_finishes_the_rest(ada):
    ada.upload()
    ada.create(conditions={"blur": {}, "pixelate": {}})
    job = Job.objects.get(pk=ada.call("post", "studies/pilot/protect/").json()["id"])
    assert "A job is working" in ada.call("post", "studies/pilot/protect/").json()["detail"]
    assert "Waiting for the worker" in ada.browser.get("/studies/pilot/").text

    def cancel_midway(execute, sql, values, *rest):
        if "Protecting with pixelate" in (values or ()):
            cancel_job(job)
        return execute(sql, values, *rest)

    with connection.execute_wrapper(cancel_midway):
        work()
    assert ada.get(f"jobs/{job.pk}/")["state"] == "cancelled"
    assert ada.get("studies/pilot/")["status"] == "draft"
    done = {path: path.stat().st_mtime_ns for path in job.study.folder.glob("protected/*/*/*")}
    assert len(done) == 6
    ada.browser.post(f"/jobs/{job.pk}/", {"retry": ""})
    work()
    assert [each["state"] for each in ada.get("jobs/")["results"]] == ["done", "cancelled", "done"]
    assert ada.get("studies/pilot/")["status"] == "ready"
    assert {path: path.stat().st_mtime_ns for path in done} == done


def test_a_failed_job_says_why_without_the_servers_paths(ada):
    ada.upload()
    ada.upload(name="same")
    ada.create(photos={"folder": "orl", "confounders": "same"})
    number = ada.call("post", "studies/pilot/protect/").json()["id"]
    work()
    job = ada.get(f"jobs/{number}/")
    assert (job["state"], job["error"][:28]) == ("failed", "same must hold other people ")
    assert "Retry" in ada.browser.get("/studies/pilot/").text


def test_a_missing_model_is_fetched_by_the_job(ada, monkeypatch, tmp_path):
    ada.upload()
    monkeypatch.setenv("FACESTUDY_MODELS", str(tmp_path))
    ada.create(recognizers={"held_out": ["facenet"]})
    number = ada.call("post", "studies/pilot/protect/").json()["id"]
    work()
    assert ada.get(f"jobs/{number}/")["error"].startswith("Could not download http://127.0.0.1")


@pytest.mark.parametrize(("starts", "state"), [(1, "done"), (MAX_STARTS, "failed")])
def test_the_job_of_a_dead_worker_is_resumed_a_few_times(ada, starts, state):
    number = ada.send_zip(make_zip(list_faces(2))).json()["job"]
    Job.objects.update(state="running", starts=starts)
    with hold(f"job-{number}"):
        assert not run_next_job()
    work()
    assert ada.get(f"jobs/{number}/")["state"] == state


def test_a_queued_job_is_cancelled_at_once(ada):
    number = ada.send_zip(make_zip(list_faces(2))).json()["job"]
    assert "Only a job that failed" in ada.call("post", f"jobs/{number}/retry/").json()["detail"]
    assert ada.call("post", f"jobs/{number}/cancel/").json()["state"] == "cancelled"
    assert not run_next_job()
    assert "not been searched" in ada.create().json()["settings"]["photos.folder"]
    ada.call("post", f"jobs/{number}/retry/")
    work()
    assert ada.get("photosets/orl/")["faces"] == 4


def test_a_rehearsal_is_labelled_and_counts_as_no_person(ada):
    ada.upload()
    ada.prepare(launch=False)
    ada.call("post", "studies/pilot/rehearse/", {"raters": 4, "dropout": 0})
    work()
    assert list(Rater.objects.values_list("kind", flat=True)) == ["simulated"] * 4
    assert ada.get("studies/pilot/live/")["complete"] == 0
    assert ada.get("studies/pilot/results/")["tables"]["preference"] == []
    for tab in "", "live/", "raters/":
        assert "Simulated raters, not people" in ada.browser.get(f"/studies/pilot/{tab}").text


def test_the_gallery_shows_each_version_with_its_figures(ada):
    ada.upload()
    study = ada.prepare(launch=False)
    version = study.versions.first()
    row = vars(version) | version.figures
    albums = {album["photo"]: album for album in ada.get("studies/pilot/gallery/")["results"]}
    figures = {key: row[key] for key in ("condition", "lpips", "ssim", "psnr", "ranks")}
    assert (len(albums), albums[row["photo"]]["versions"]) == (6, [figures])
    page = ada.browser.get("/studies/pilot/gallery/").text
    assert f"{row['lpips']:.3f}" in page
    assert str(settings.HOME) not in page + str(albums)
    source = "studies/pilot/gallery/photo.png?photo={}&condition={}"
    for photo, condition, file in (
        (row["photo"], "blur", settings.HOME / row["file"]),
        ("s02/1.png", "original", orl(2)),
    ):
        sent = Image.open(io.BytesIO(ada.get(source.format(photo, condition))))
        assert sent.tobytes() == Image.open(file).convert("RGB").tobytes()
    for photo in "../orl/s01/1.png", orl(1):
        assert ada.call("get", source.format(photo, "original")).status_code == 404
