import io
import json
import re
import zipfile

import polib
import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils.translation.template import templatize

from evaluation.output.layout import format_cell
from tests.studies.raters import Visitor
from tests.tools import ROOT, facestudy

PASSWORD = "seven quiet herons"


@pytest.fixture
def researcher(db):
    client = Client()
    client.get(facestudy("signin").out.strip())
    return client


def test_a_stranger_gets_the_sign_in_page_the_schema_and_nothing_else(study, client):
    assert "Sign in" in client.get("/").text
    assert "/api/rate/answers/" in client.get("/api/schema/").text
    for path in "/studies/faces/", "/studies/faces/export.zip", "/password/":
        assert client.get(path).url.startswith("/?next=")
    assert client.post("/studies/faces/status/", {"action": "close"}).url.startswith("/?next=")
    assert client.get("/rate/faces/").status_code == 404
    assert "default-src 'self'" in client.get("/").headers["Content-Security-Policy"]


def test_a_sign_in_link_works_once(db):
    link = facestudy("signin", "ada").out.strip()
    assert "There is no study yet" in Client().get(link, follow=True).text
    assert "has been used" in Client().get(link, follow=True).text


def test_a_chosen_password_signs_in_and_guessing_is_throttled(researcher):
    researcher.post("/password/", {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert User.objects.get().check_password(PASSWORD)
    right = {"username": "researcher", "password": PASSWORD}
    assert Client().post("/", right).status_code == 302
    for _ in range(9):
        Client().post("/", right | {"password": "guess"})
    assert "Too many attempts" in Client().post("/", right).text


def test_the_page_shows_the_exports_tables_and_follows_new_answers(study, researcher):
    facestudy("simulate", "faces", "--raters", 3)
    assert "Simulated raters, not people" in researcher.get("/studies/faces/").text
    assert "No finished rater" in researcher.get("/studies/faces/?raters=people").text
    for _ in range(3):
        Visitor(study).take_part()
    page = researcher.get("/studies/faces/").text
    archive = zipfile.ZipFile(io.BytesIO(researcher.get("/studies/faces/export.zip").getvalue()))
    tables = json.loads(archive.read("results.json"))
    assert "Interim results" in page
    assert tables["preference"][0]["raters"] == 3
    for name in "preference", "identification", "recall", "transfer_recall":
        assert (
            format_cell(tables[name][0])
            in page.split(f'data-name="{name}"')[1].split("</table>")[0]
        )


def test_a_researcher_pauses_a_study_from_its_page(study, researcher):
    assert (
        "Reopen" in researcher.post("/studies/faces/status/", {"action": "pause"}, follow=True).text
    )
    assert Visitor(study).arrive()["step"] == "paused"


def test_a_researchers_texts_are_markdown_and_never_markup(make_study, client):
    texts = {"consent": "**Read** <script>x</script> [a](javascript:x)", "title": "<i>Faces</i>"}
    page = client.get(f"/rate/{make_study(texts=texts).link_key}/").text
    assert "<strong>Read</strong> &lt;script&gt;x&lt;/script&gt; [a](javascript:x)" in page
    assert "&lt;i&gt;Faces&lt;/i&gt;" in page


def test_raters_are_not_told_the_purpose_before_the_debrief(study, client):
    page = client.get(f"/rate/{study.link_key}/").text
    assert page.index("privacy") > page.index('id="debrief"')


def test_the_raters_pages_come_in_the_studys_language(make_study, client):
    page = client.get(f"/rate/{make_study(display={'language': 'de'}).link_key}/").text
    assert '<html lang="de"' in page
    assert "Ist das dieselbe Person?" in page


def test_the_german_catalog_is_complete_and_compiled():
    source = "".join(
        templatize(path.read_text(encoding="utf-8"))
        for path in (ROOT / "templates").rglob("*.html")
    )
    used = {
        a or b for a, b in re.findall(r"""(?:gettext|_)\(u?(?:'([^']*)'|"([^"]*)")\)""", source)
    }
    folder = ROOT / "studies/locale/de/LC_MESSAGES"
    typed, compiled = polib.pofile(folder / "django.po"), polib.mofile(str(folder / "django.mo"))
    assert {entry.msgid for entry in typed.translated_entries()} == used
    assert {e.msgid: e.msgstr for e in compiled} == {e.msgid: e.msgstr for e in typed}
