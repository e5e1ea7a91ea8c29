"""Real PostgreSQL, Redis and S3 servers on loopback, which a test can stop and start."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from tests.tools import need_program

PATIENCE_S = 120


def wait_for(condition, patience=PATIENCE_S):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)
    return value


def find_ports(count):
    with contextlib.ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


class Server:
    user = None
    ending = signal.SIGKILL

    def __enter__(self):
        self.folder, [self.port] = Path(tempfile.mkdtemp(prefix="facestudy-server-")), find_ports(1)
        self.command = self.prepare()
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def launch(self, command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen([*map(str, command)], cwd=self.folder, user=self.user, **quiet)

    def start(self):
        self.process = self.launch(self.command)
        wait_for(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, f"{self.command[0]} did not start."

    def stop(self):
        self.process.send_signal(self.ending)
        self.process.wait()

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Postgres(Server):
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    ending = signal.SIGQUIT  # as in a crash, so that it must recover

    def prepare(self):
        debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")))
        self.programs = Path(need_program("initdb", *debian)).resolve().parent
        if self.user:
            shutil.chown(self.folder, self.user)
        options = "--no-sync", "--auth=trust", "--username=facestudy", "--encoding=UTF8"
        assert self.launch([self.programs / "initdb", *options, "data"]).wait() == 0
        return [
            self.programs / "postgres",
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            self.port,
            "-k",
            "",
        ]

    def answers(self):
        return not self.launch(
            [self.programs / "pg_isready", "-h127.0.0.1", f"-p{self.port}"]
        ).wait()

    @property
    def url(self):
        return f"postgresql://facestudy@127.0.0.1:{self.port}/postgres"


class Redis(Server):
    def prepare(self):
        return [
            need_program("redis-server"),
            "--bind",
            "127.0.0.1",
            "--port",
            self.port,
            "--save",
            "",
        ]

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"


class Seaweed(Server):
    KEYS = {"AWS_ACCESS_KEY_ID": "tests", "AWS_SECRET_ACCESS_KEY": "only-for-tests"}

    def prepare(self):
        key, secret = self.KEYS.values()
        credentials = [{"accessKey": key, "secretKey": secret}]
        account = {
            "name": key,
            "credentials": credentials,
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [account]}))
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")
        ]
        ports = dict(zip([*names, "s3.port.grpc", "s3.port"], find_ports(8), strict=True))
        self.port = ports["s3.port"]
        return [
            *[need_program("weed"), "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"],
            *["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false"],
            *["-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.minFreeSpace=0"],
            *(f"-{name}={port}" for name, port in ports.items()),
        ]

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def make_bucket(self, name):
        """Give the variables that name a new bucket, and the bucket itself."""
        import boto3

        session = boto3.Session(*self.KEYS.values(), region_name="us-east-1")
        bucket = session.resource("s3", endpoint_url=self.url).create_bucket(Bucket=name)
        place = {"AWS_ENDPOINT_URL": self.url, "AWS_DEFAULT_REGION": "us-east-1"}
        own = {"AWS_EC2_METADATA_DISABLED": "true", "FACESTUDY_STORAGE": f"s3://{name}/lab"}
        return self.KEYS | place | own, bucket
