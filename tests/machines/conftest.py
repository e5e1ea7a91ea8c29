import contextlib
import re
import secrets
import subprocess

import pytest
import requests

from tests.servers import Postgres, Redis, Seaweed, wait_for
from tests.studies.researchers import make_zip
from tests.tools import FACESTUDY, environ, facestudy_apart


class Lab:
    """An installation whose every process has a data folder of its own, as on many machines."""

    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self.postgres, self.redis, self.seaweed = map(
            stack.enter_context, (Postgres(), Redis(), Seaweed())
        )
        storage, self.bucket = self.seaweed.make_bucket("faces")
        self.variables = storage | {
            "DATABASE_URL": self.postgres.url,
            "REDIS_URL": self.redis.url,
            "FACESTUDY_SECRET_KEY": secrets.token_hex(32),
            "OMP_NUM_THREADS": "1",
        }
        webs = [self.start(f"web{n}", "serve", "--port", 0, "--no-worker") for n in (1, 2)]
        self.workers = {name: self.start(name, "worker") for name in ("worker1", "worker2")}
        printed = [[*iter_until(web.stdout, "Serving")] for web in webs]
        self.addresses = [re.search(r"http://[^/]+", lines[-1])[0] for lines in printed]
        self.browser = requests.Session()
        self.browser.trust_env = False
        self.browser.get(re.search(r"http://\S+", printed[0][0])[0])
        self.browser.get(f"{self.addresses[1]}/account/")
        self.browser.headers["X-CSRFToken"] = self.browser.cookies["csrftoken"]

    def start(self, name, *arguments):
        log = self.stack.enter_context((self.folder / f"{name}.log").open("a"))
        variables = environ(FACESTUDY_HOME=self.folder / name, **self.variables)
        command = [*FACESTUDY, *map(str, arguments)]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, env=variables
        )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def run(self, *arguments, **changes):
        variables = self.variables | {"FACESTUDY_HOME": self.folder / "desk"} | changes
        return facestudy_apart(*arguments, **variables)

    def call(self, method, path, **options):
        """Ask the two web processes in turn."""
        self.addresses.reverse()
        reply = self.browser.request(method, f"{self.addresses[0]}/api/{path}", **options)
        assert reply.ok, reply.text
        return reply.json() if reply.headers.get("Content-Type") == "application/json" else reply

    def finish(self, job):
        wait_for(lambda: self.call("get", f"jobs/{job}/")["state"] not in ("queued", "running"))
        ended = self.call("get", f"jobs/{job}/")
        assert (ended["state"], ended["error"]) == ("done", ""), self.read_logs()

    def upload(self, files, name):
        archive = {"archive": (f"{name}.zip", make_zip(files))}
        self.finish(self.call("post", "photosets/", files=archive)["job"])

    def select(self, sql):
        import psycopg

        with psycopg.connect(self.postgres.url) as database:
            return database.execute(sql).fetchall()

    def list_keys(self, prefix=""):
        return sorted(each.key for each in self.bucket.objects.filter(Prefix=f"lab/{prefix}"))

    def read_logs(self):
        return "\n".join(path.read_text() for path in sorted(self.folder.glob("*.log")))


def iter_until(lines, start):
    for line in lines:
        yield line
        if line.startswith(start):
            return


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield Lab(tmp_path_factory.mktemp("lab"), stack)
