import re
import shutil
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command

from studies import backups, storage
from studies.models import Answer, Study
from tests.studies.crowd import Crowd
from tests.studies.raters import PROLIFIC, Visitor
from tests.tools import facestudy, serving

pytestmark = pytest.mark.django_db(transaction=True, databases="__all__")


@pytest.fixture(autouse=True)
def allow_copy(monkeypatch):
    """Django's tests refuse an alias that is not in the settings."""
    from django.db.backends.base.base import BaseDatabaseWrapper

    ensure = BaseDatabaseWrapper.ensure_connection

    def connect(self):
        if self.alias != backups.COPY:
            return ensure(self)
        return self.connection or self.connect()

    monkeypatch.setattr(BaseDatabaseWrapper, "ensure_connection", connect)


def read_all():
    rows = {table: list(table.objects.order_by("pk").values()) for table in backups.TABLES}
    return rows, {path: path.read_bytes() for path in backups.list_photos()}


def start_anew(*folders):
    call_command("flush", interactive=False)
    for folder in folders:
        shutil.rmtree(folder)


def test_every_table_is_saved_or_left_out_on_purpose():
    tables = set(apps.get_app_config("studies").get_models(include_auto_created=True))
    assert {table.__name__ for table in tables - set(backups.TABLES)} == {"Batch", "Snapshot"}


def test_an_installation_comes_back_whole_and_goes_on(ada, ben, tmp_path):
    photo_set = ada.upload()
    study = ada.prepare()
    ada.share(study, ben, "viewer")
    Visitor(study).take_part()
    (midway := Visitor(study)).join()
    before, results = read_all(), ada.get("studies/pilot/results/")
    assert facestudy("backup", tmp_path / "all.zip").status == 0
    assert (tmp_path / "all.zip").stat().st_mode & 0o077 == 0
    assert "exists" in facestudy("backup", tmp_path / "all.zip").err
    assert "never replaces data" in facestudy("restore", tmp_path / "all.zip").err
    start_anew(study.folder, photo_set.folder, photo_set.thumbnails)
    User.objects.create_user("researcher")
    assert "Studies: 1." in facestudy("restore", tmp_path / "all.zip").out
    assert (read_all(), ben.get("studies/pilot/results/")) == (before, results)
    assert midway.send("get", "trials/1/photos/2").status_code == 200
    midway.answer()
    assert midway.finish().json()["step"] == Visitor(study).take_part()["step"] == "complete"


def test_a_backup_under_load_is_of_one_moment(make_study, tmp_path):
    study = make_study(recruiting=PROLIFIC)
    with serving() as (_, address), ThreadPoolExecutor(20) as pool:
        crowd = Crowd(study.link_key, [address], 20, pause=0.2).start(pool)
        crowd.wait_for(30)
        acknowledged = set(crowd.acknowledged)
        assert facestudy("backup", tmp_path / "all.zip").status == 0
        assert (crowd.collect_codes(), crowd.resent) == (["DONE123"] * 20, [])
    start_anew()
    assert facestudy("restore", tmp_path / "all.zip").status == 0
    stored = Answer.objects.values_list(
        "trial__rater__token", "trial__position", "choice", "response_ms"
    )
    assert acknowledged <= set(stored) <= set(crowd.acknowledged)


def test_a_person_erased_during_a_backup_is_not_in_it(ada, tmp_path, monkeypatch):
    ada.upload()
    fetch = storage.fetch_files
    monkeypatch.setattr(
        storage,
        "fetch_files",
        lambda paths: (ada.call("delete", "photosets/orl/people/s01/"), fetch(paths)),
    )
    assert facestudy("backup", tmp_path / "all.zip").status == 0
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        assert not [name for name in archive.namelist() if re.search("/(orl|pilot)/.*s01", name)]
        with closing(sqlite3.connect(archive.extract(backups.ROWS, tmp_path))) as rows:
            assert rows.execute("SELECT count(*) FROM studies_photo").fetchone() == (4,)


def test_a_damaged_or_foreign_archive_changes_nothing(study, tmp_path):
    facestudy("backup", file := tmp_path / "all.zip")
    start_anew()
    (tmp_path / "cut.zip").write_bytes(file.read_bytes()[:-2000])
    assert "is not a whole backup" in facestudy("restore", tmp_path / "cut.zip").err
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("studies/../secret-key", "theirs")
    assert "has no place in a backup" in facestudy("restore", file).err
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(backups.ROWS, "text " * 100)
    assert "is not a whole backup" in facestudy("restore", file).err
    assert (Study.objects.count(), list(settings.HOME.glob(".*/"))) == (0, [])
