"""Databases of earlier versions, made by putting today's rows into their tables."""

import json
import sqlite3
from contextlib import closing

import pytest
from django.conf import settings
from django.contrib.auth.models import User

from tests.studies.raters import Visitor
from tests.studies.test_accounts import sign_in
from tests.tools import facestudy_apart

MAKE = """
from django.core.management import call_command
call_command("migrate", "auth", verbosity=0)
call_command("migrate", "studies", "{}", verbosity=0)
"""
CHECK = """
from django.contrib.auth.models import User
from django.test import Client
from studies.management.base import Command
from studies.models import Version
Command().prepare()
(client := Client(SERVER_NAME="localhost")).force_login(User.objects.get(username="second"))
for tab in "", "live/", "raters/", "gallery/", "design/":
    assert client.get(f"/studies/faces/{tab}").status_code == 200
album = client.get("/api/studies/faces/gallery/").json()["results"][0]
print(album["versions"][0]["lpips"], client.get("/api/studies/faces/raters/").json()["count"])
print(client.get("/api/studies/faces/results/").text)
print(sorted(Version.objects.values_list("file", flat=True)))
"""


@pytest.mark.sqlite
@pytest.mark.parametrize("schema", ["0001", "0002"])
def test_an_earlier_database_opens_whole_for_its_accounts(
    transactional_db, study, tmp_path, schema
):
    Visitor(study).take_part()
    browser = sign_in()
    results = browser.get("/api/studies/faces/results/").text
    lpips = browser.get("/api/studies/faces/gallery/").json()["results"][0]["versions"][0]["lpips"]
    User.objects.create_user("second", is_staff=schema != "0001")
    files = sorted(study.versions.values_list("file", flat=True))
    assert facestudy_apart("shell", "-c", MAKE.format(schema), FACESTUDY_HOME=tmp_path).status == 0
    with closing(sqlite3.connect(tmp_path / "facestudy.sqlite3")) as old, old:
        old.execute("ATTACH ? AS new", [str(settings.DATABASE)])
        wanted = (
            "SELECT name FROM main.sqlite_master WHERE type = 'table' AND name GLOB 'studies_*'"
        )
        for (table,) in [*old.execute(wanted), ("auth_user",)]:
            columns = ", ".join(
                f'"{row[1]}"' for row in old.execute(f"PRAGMA main.table_info({table})")
            )
            old.execute(f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM new.{table}")
        if schema == "0001":
            lpips, files = None, []
        else:
            photos = [
                {"condition": v.condition, "photo": v.photo, "person": v.person}
                | {"file": str(settings.HOME / v.file), **v.figures}
                for v in study.versions.order_by("pk")
            ]
            tables = json.dumps(study.measurement.tables | {"photos": photos})
            old.execute("UPDATE main.studies_measurement SET tables = ?", [tables])
    ran = facestudy_apart("shell", "-v0", "-c", CHECK, FACESTUDY_HOME=tmp_path)
    assert (ran.out.splitlines(), ran.err) == ([f"{lpips} 1", results, str(files)], "")
