import copy
import functools
import http.server
import json
import os
import shutil
import threading

import pytest
from django.conf import settings as django_settings
from django.core.cache import cache
from hypothesis import settings

from studies.preparing.inputs import read_inputs
from studies.preparing.launch import save_study
from studies.spec import StudySpec
from tests.studies.researchers import Researcher
from tests.tools import copy_people

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

BASE = {
    "slug": "faces",
    "photos": {"folder": "people"},
    "recognizers": {"held_out": ["dlib"]},
    "conditions": {"blur": {"sigma": 2}, "pixelate": {}},
    "tasks": {"identification": {"trials": 6}, "preference": {"trials": 4}},
    "recruiting": {"per_address": 1000},
}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI") and "gpu" not in item.keywords:
        report.outcome, report.longrepr = "failed", f"CI may not skip: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """Each process of the tests has its own database already, which its commands share."""


@pytest.fixture(scope="session", autouse=True)
def mirror(tmp_path_factory):
    """A folder on a local server, from which every download of weights is made."""
    folder = tmp_path_factory.mktemp("mirror")

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ["FACESTUDY_MIRROR"] = f"http://127.0.0.1:{server.server_port}"
        yield folder
        server.shutdown()


@pytest.fixture(autouse=True)
def forget_limits():
    cache.clear()


@pytest.fixture(scope="session")
def prepare(tmp_path_factory):
    """Really protect and measure six people, once for each design that the tests ask for."""
    from studies.preparing.prepare import prepare_study

    base = copy_people(tmp_path_factory.mktemp("set") / "people", 6, 2).parent
    (base / "groups.csv").write_text(
        "Person;Group\n" + "".join(f"s0{n};{'ab'[n % 2]}\n" for n in range(1, 7))
    )

    @functools.cache
    def prepare_once(sections):
        spec = StudySpec.parse(BASE | json.loads(sections), "test")
        folder = django_settings.MEDIA_ROOT / "fixtures"
        return prepare_study(spec, read_inputs(spec, base), [], folder)

    return prepare_once


@pytest.fixture
def make_study(db, prepare):
    def make(**sections):
        design = {
            key: sections[key] for key in ("photos", "conditions", "tasks") if key in sections
        }
        prepared = copy.deepcopy(prepare(json.dumps(design)))
        return save_study(StudySpec.parse(BASE | sections, "test"), *prepared)

    return make


@pytest.fixture
def study(make_study):
    return make_study()


@pytest.fixture
def clean_home():
    """Remove what a test uploads and protects, so that the next one finds the same slugs free."""
    folders = django_settings.PHOTO_SETS, django_settings.MEDIA_ROOT
    before = {path for folder in folders for path in folder.iterdir()}
    yield
    for path in {path for folder in folders for path in folder.iterdir()} - before:
        if path.name != "fixtures":
            shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.fixture
def ada(db, clean_home):
    return Researcher("ada")


@pytest.fixture
def ben(db, clean_home):
    return Researcher("ben")
