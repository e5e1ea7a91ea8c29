"""A researcher who uses the pages with a session, and the API with a token."""

import io
import zipfile
from html.parser import HTMLParser

from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from studies.jobs.running import run_next_job
from studies.models import Study
from studies.sharing import create_token
from tests.tools import orl

SETTINGS = {
    "slug": "pilot",
    "title": "Herons at dusk",
    "photos": {"folder": "orl"},
    "recognizers": {"held_out": ["dlib"]},
    "conditions": {"blur": {"sigma": 2}},
    "tasks": {"identification": {}, "preference": {}},
    "recruiting": {"per_address": 1000},
}


def list_faces(people=3, first=1):
    return {
        f"s{person:02}/{photo}.png": orl(person, photo).read_bytes()
        for person in range(first, first + people)
        for photo in (1, 2)
    }


def make_zip(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def work():
    while run_next_job():
        pass


class Fields(HTMLParser):
    """What a browser would send for the study form of a page."""

    def __init__(self, page):
        super().__init__()
        self.sent, self.open = {}, None
        self.feed(page[page.index('id="design"') :])

    def handle_starttag(self, tag, pairs):
        keys = dict(pairs)
        if "disabled" in keys:
            self.open = None
        elif tag == "input" and (keys.get("type") != "checkbox" or "checked" in keys):
            self.sent.setdefault(keys["name"], []).append(keys.get("value", "on"))
        elif tag in ("select", "textarea"):
            self.open = keys["name"]
        elif tag == "option" and "selected" in keys and self.open:
            self.sent[self.open] = [keys["value"]]

    def handle_data(self, text):
        if self.open and self.lasttag == "textarea":
            self.sent[self.open] = [text]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None


class Researcher:
    def __init__(self, name):
        self.user = User.objects.create_user(name)
        self.key = create_token(self.user, "tests")[1]
        self.script = Client(headers={"Authorization": f"Bearer {self.key}"})
        self.browser = Client()
        self.browser.force_login(self.user)

    def call(self, method, path, data=None):
        request = getattr(self.script, method)
        return request(f"/api/{path}", data, content_type="application/json")

    def get(self, path):
        reply = self.script.get(f"/api/{path}")
        assert reply.status_code == 200, reply.text
        return reply.json() if reply["Content-Type"] == "application/json" else reply.getvalue()

    def send_zip(self, content, name="orl", **terms):
        archive = SimpleUploadedFile(f"{name}.zip", content)
        return self.script.post("/api/photosets/", {"archive": archive, **terms})

    def upload(self, files=None, name="orl", **terms):
        slug = self.send_zip(make_zip(files or list_faces()), name, **terms).json()["slug"]
        work()
        return self.user.photo_sets.get(slug=slug)

    def create(self, **sections):
        return self.call("post", "studies/", {"settings": SETTINGS | sections})

    def prepare(self, launch=True, **sections):
        slug = self.create(**sections).json()["slug"]
        job = self.call("post", f"studies/{slug}/protect/").json()
        work()
        assert self.get(f"jobs/{job['id']}/")["error"] == ""
        if launch:
            assert self.call("post", f"studies/{slug}/launch/").json()["status"] == "open"
        return Study.objects.get(slug=slug)

    def share(self, study, colleague, role):
        member = self.call("post", f"studies/{study.slug}/members/", {"role": role}).json()
        colleague.browser.post(member["link"])
        return member["id"]

    def fill(self, path, page=None, action="save", **changes):
        """Send the form of `page`, or else of a fresh one. In a change, __ stands for a dot."""
        sent = Fields((page or self.browser.get(path)).text).sent
        sent |= {name.replace("__", "."): value for name, value in changes.items()}
        return self.browser.post(path, sent | {"action": action})
