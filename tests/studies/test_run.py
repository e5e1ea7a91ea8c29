import functools
import secrets
import shutil
import signal
import subprocess
import time

import pytest
from django.conf import settings
from PIL import Image

from evaluation.output.layout import select
from studies.models import Study
from studies.preparing.launch import lock_folder
from tests.studies.raters import Visitor
from tests.tools import FACESTUDY, copy_people, environ, facestudy, orl

TEXT = """\
[photos]
folder = "people"
[recognizers]
against = ["dlib"]
[conditions.blur]
sigma = 2
[tasks.identification]
[tasks.preference]
[recruiting]
raters = 2
"""


@pytest.fixture
def file(tmp_path):
    copy_people(tmp_path / "people", 3, 2)
    path = tmp_path / f"s{secrets.token_hex(4)}.toml"
    path.write_text(TEXT)
    return path


def list_protected(file):
    paths = (settings.MEDIA_ROOT / file.stem / "protected").rglob("*.png")
    return {path: path.stat().st_mtime_ns for path in paths}


def open_pictures(study):
    return [Image.open(picture.path) for picture in study.pictures.all()]


def test_a_killed_run_resumes_and_redoes_no_finished_photo(transactional_db, file):
    shutil.rmtree(file.parent / "people")
    copy_people(file.parent / "people", 8, 2)
    file.write_text(TEXT.replace("blur]\nsigma = 2", "retouch]\nsteps = 10"))
    # A shell that runs the tests in the background has told its children to ignore Ctrl-C.
    listen = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = [*FACESTUDY, "run", file]
    options = {"preexec_fn": listen, "env": environ(OMP_NUM_THREADS=1)}  # one batch after the other
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as first:
        while not list_protected(file) and first.poll() is None:
            time.sleep(0.02)
        first.send_signal(signal.SIGINT)
        assert "Traceback" not in first.stderr.read()
    before = list_protected(file)
    assert (first.returncode, Study.objects.count()) == (130, 0)
    assert 0 < len(before) < 16
    ran = facestudy("run", file)
    assert ran.status == 0
    assert f"{len(before)} of 16 photos are already done" in ran.err
    assert len(list_protected(file)) == 16
    assert before.items() <= list_protected(file).items()
    assert f"/rate/{Study.objects.get().link_key}/" in ran.out
    assert "say nothing about transfer" in ran.err
    assert Study.objects.get().measurement.tables["transfer_recall"] == []


def test_bad_photos_are_named_and_the_study_goes_on_without_them(db, file):
    (file.parent / "people/s01/00.jpg").write_bytes(b"junk")
    Image.new("RGB", (92, 112), "blue").save(file.parent / "people/s02/00.png")
    for ran in facestudy("run", file), facestudy("run", file):
        assert ran.status == 1
        assert "00.jpg: cannot be read" in ran.err
        assert "00.png: no face found" in ran.err
        assert "Rater link" in ran.out
    assert len(list_protected(file)) == 6


def test_the_design_is_frozen_at_launch(db, file):
    facestudy("run", file)
    old = list_protected(file)
    file.write_text(TEXT.replace("sigma = 2", "sigma = 3"))
    assert "launched with another conditions.blur.sigma" in facestudy("run", file).err
    assert facestudy("run", file, "--replace").status == 0
    assert len(list_protected(file).keys() - old.keys()) == 6
    shutil.copyfile(orl(1, 3), file.parent / "people/s01/03.png")
    assert "have changed since its launch" in facestudy("run", file).err
    Visitor(Study.objects.get()).join()
    assert "People have taken part" in facestudy("run", file, "--replace").err


def test_a_higher_quota_reopens_a_study_that_was_full(db, file):
    facestudy("run", file)
    for address in "127.0.0.2", "127.0.0.3":
        Visitor(Study.objects.get(), address=address).take_part()
    assert Study.objects.get().status == "closed"
    assert "reached its quota" in facestudy("study", "open", file.stem).err
    file.write_text(TEXT.replace("raters = 2", "raters = 3"))
    assert facestudy("run", file).status == 0
    assert Visitor(Study.objects.get()).join()["step"] == "trials"


def test_two_runs_of_one_study_do_not_overlap(db, file):
    with lock_folder(file.stem):
        assert "Another `facestudy run`" in facestudy("run", file).err


def test_photos_of_one_size_reach_raters_pixel_for_pixel(db, file):
    facestudy("run", file)
    saved = {Image.open(path).convert("RGB").tobytes() for path in list_protected(file)}
    assert saved <= {image.tobytes() for image in open_pictures(Study.objects.get())}


def test_mixed_photos_and_another_tools_output_are_served_alike(db, file):
    exif = Image.Exif()
    exif[0x010F] = "Camera"
    Image.open(orl(1, 3)).resize((368, 448)).save(file.parent / "people/s01/00.jpg", exif=exif)
    shutil.copytree(file.parent / "people", file.parent / "tool")
    (file.parent / "tool/s03/02.png").unlink()
    file.write_text(TEXT + '[conditions.other]\nfolder = "tool"\n')
    assert facestudy("run", file).status == 0
    study = Study.objects.get()
    assert {(i.format, i.size, i.mode, len(i.info)) for i in open_pictures(study)} == {
        ("PNG", (512, 512), "RGB", 0)
    }
    assert select(study.measurement.tables["recall"], condition="other")[0]["photos"] == 6
