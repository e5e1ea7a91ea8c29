"""Load the production server, on its default SQLite file, with an avatar study. It needs Linux.

    python benchmarks/load.py --raters 100 --seconds 15             # as fast as they can
    python benchmarks/load.py --raters 1000 --seconds 60 --pause 4  # with photos and a live page

It prints one JSON line, and fails if there was an error or an acknowledged answer is not stored.
The server is killed before its database is read. Entering the study is not measured.
"""

import argparse
import asyncio
import contextlib
import json
import math
import os
import re
import resource
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import uvloop
from websockets.asyncio.client import connect

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.browsers import Browser
from benchmarks.timing import FACESTUDY, isolate
from protection.shipped import SHIPPED_PHOTOS

STUDY = """\
photos.folder = {photos}
recognizers.held_out = ["dlib"]
conditions = {{ blur = {{}}, pixelate = {{}} }}
tasks.preference = {{ trials = {trials}, practice = 0, attention = 0 }}
recruiting = {{ recruiter = "prolific", raters = {raters}, complete.code = "DONE" }}
"""
STORED = """
    SELECT recruit, position, choice FROM studies_answer
    JOIN studies_trial trial ON trial.id = trial_id JOIN studies_rater rater ON rater.id = rater_id
"""


@contextlib.contextmanager
def serve() -> Iterator[tuple[int, str]]:
    """Give the process group of the server and its worker, and what it printed."""
    command = [*FACESTUDY, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0) as server:
        try:
            printed = ""
            while "Serving" not in printed and server.poll() is None:
                printed += server.stdout.readline()
            yield server.pid, printed
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def read_cpu_s(group: int) -> float:
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15])) * (int(fields[2]) == group)
    return ticks / os.sysconf("SC_CLK_TCK")


async def watch(link: str, heard: list[str]) -> None:
    """Keep the live page open."""
    cookies = urllib.request.HTTPCookieProcessor()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
    await asyncio.to_thread(opener.open, link)
    address = re.match(r"http://[^/]+", link)[0]
    headers = {"Cookie": "; ".join(f"{each.name}={each.value}" for each in cookies.cookiejar)}
    socket = f"ws{address[4:]}/studies/load/live/"
    async with connect(socket, origin=address, additional_headers=headers, proxy=None) as page:
        async for news in page:
            heard.append(news)


async def measure(options: argparse.Namespace, group: int, printed: str) -> tuple[dict, list]:
    port, key = re.search(r":(\d+)/rate/(\w+)", printed).groups()
    browsers = [Browser(int(port), f"r{number}") for number in range(options.raters)]
    heard: list[str] = []
    live = options.pause and asyncio.create_task(
        watch(re.search(r"\S+/signin/\S+", printed)[0], heard)
    )
    for browser in browsers:
        await browser.enter(key)
    await asyncio.sleep(3)  # The worker finishes starting.
    cpu, start = read_cpu_s(group), time.monotonic()
    images = options.images or bool(options.pause)
    visits = (each.take_part(start + options.seconds, options.pause, images) for each in browsers)
    results = await asyncio.gather(*visits, return_exceptions=True)
    wall, cpu = time.monotonic() - start, read_cpu_s(group) - cpu
    errors = [each for each in results if isinstance(each, BaseException)]
    if live and (live.done() or len(heard) < 2):
        errors.append(OSError("The live page lost its connection."))
    for error in errors[:5]:
        print(repr(error), file=sys.stderr)
    times = sorted(time for each in results if isinstance(each, list) for time in each)
    answers = [answer for browser in browsers for answer in browser.acknowledged]
    line = {
        "version": f"facestudy {version('facestudy')}",
        "raters": options.raters,
        "answers": len(answers),
        "saved": 0,
        "answers_per_s": round(len(answers) / wall, 1),
        **{
            f"p{n}_ms": round(1000 * times[math.ceil(n / 100 * len(times)) - 1], 1)
            if times
            else None
            for n in (50, 95)
        },
        "errors": len(errors),
        "server_cpu_ms_per_answer": round(1000 * cpu / len(answers), 2) if answers else None,
    }
    return line, answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raters", type=int, default=10)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--seconds", type=int, default=15, help="no answer starts after this time")
    parser.add_argument("--pause", type=float, default=0, help="seconds from answer to answer")
    parser.add_argument("--images", action="store_true", help="fetch photos even without a pause")
    parser.add_argument("--photos", type=Path, default=SHIPPED_PHOTOS, help="a folder per person")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    with tempfile.TemporaryDirectory() as scratch:
        isolate(home := Path(scratch))
        photos = json.dumps(str(options.photos.absolute()))
        (home / "load.toml").write_text(STUDY.format(**vars(options) | {"photos": photos}))
        subprocess.run([*FACESTUDY, "run", home / "load.toml"], stdout=subprocess.DEVNULL)
        with serve() as (group, printed):
            line, answers = uvloop.run(measure(options, group, printed))
        with contextlib.closing(sqlite3.connect(home / "facestudy.sqlite3")) as database:
            line["saved"] = len(set(database.execute(STORED)).intersection(answers))
    print(json.dumps(line))
    sys.exit(not 0 < line["answers"] == line["saved"] or bool(line["errors"]))


if __name__ == "__main__":
    main()
