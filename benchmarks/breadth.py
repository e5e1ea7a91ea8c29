"""Time every command, API call and page, with peak memory, on Linux.

    python -m benchmarks.breadth --photos 2000 --answers 10000    # the paper's size
    python -m benchmarks.breadth --photos 20000 --answers 100000

The photos are the shipped ones, each copy with its own noise. The method is blur, so that the time
is that of all else. A request's time is its first, and its memory is the server's peak during it.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import requests
import tomli_w
from PIL import Image

from benchmarks.timing import FACESTUDY, isolate, time_command
from protection.shipped import SHIPPED_PHOTOS

TRIALS = 50  # a rater's, with the unscored ones
SETTINGS = {
    "recognizers": {"held_out": ["dlib"]},
    "conditions": {"blur": {"sigma": 2}},
    "recruiting": {"recruiter": "prolific", "complete": {"code": "DONE"}},
    "tasks": {
        name: {"trials": 22, "practice": 2, "attention": 1}
        for name in ("identification", "preference")
    },
}
PAGES = ["", "photos/", "photos/people/", "new/design/", "jobs/", "account/"]
PAGES += [
    f"studies/web/{tab}" for tab in ("", "live/", "raters/", "gallery/", "design/", "sharing/")
]
READS = ["schema/", "photosets/", "studies/", "templates/", "jobs/", "tokens/"]
READS += [f"photosets/people/{part}" for part in ("", "people/", "photos/", "attributes/")]
READS += [
    f"studies/web/{part}"
    for part in (
        *["", "study.toml", "members/", "raters/", "live/", "gallery/", "results/"],
        *["gallery/photo.png?photo=p00000/0.png&condition=blur", "payments/approve.txt"],
        *["files/tables/preference.tex", "files/answers.csv", "files/report.html", "export.zip"],
    )
]


def show(name: str, seconds: float, megabytes: float | None = None) -> None:
    memory = f"{megabytes:6.0f} MB" if megabytes else ""
    print(f"{seconds:8.2f} s {memory:9}  {name}", flush=True)


def write_photos(folder: Path, count: int) -> None:
    random, shipped = np.random.default_rng(0), sorted(SHIPPED_PHOTOS.glob("*/*.png"))
    for number in range(count):
        pixels = np.array(Image.open(shipped[number % len(shipped)]))
        noisy = (pixels + random.normal(0, 2, pixels.shape)).clip(0, 255).astype(np.uint8)
        (album := folder / f"p{number // 5:05}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(noisy).save(album / f"{number % 5}.png")


def time_commands(work: Path, raters: int) -> None:
    def run(line: str, **variables: object) -> None:
        words = [work / word[1:] if word[0] == "@" else word for word in line.split()]
        setting = ["env", *(f"{name}={value}" for name, value in variables.items())]
        show(line.replace("@", ""), *time_command([*setting, *FACESTUDY, *words], strict=False))

    (work / "big.toml").write_text(tomli_w.dumps(SETTINGS | {"photos": {"folder": "people"}}))
    for line in (
        "--help",
        "models list",
        "power --width 0.1",
        "subset @people --out @subset --people 100",
        "calibrate @people --method blur --held-out dlib --recall 0.5 --no-cache",
        "protect @people --out @blurred --method blur --no-check",
        "recall @people @blurred --recognizers dlib --no-cache",
        "run @big.toml --check",
        "run @big.toml",
        "run @big.toml",
        f"simulate big --raters {raters}",
        "study list",
        "payments big --out @payments",
        "export big --simulated --out @results",
        "analyze @results/answers.csv",
        "backup @all.zip",
    ):
        run(line)
    run("restore @all.zip", FACESTUDY_HOME=work / "restored")


class Researcher:
    def __init__(self, server: int, link: str) -> None:
        self.status, self.address = Path(f"/proc/{server}"), re.match(r"http://[^/]+", link)[0]
        self.browser = requests.Session()
        self.browser.trust_env = False
        self.browser.get(link)
        self.browser.headers["X-CSRFToken"] = self.browser.cookies["csrftoken"]

    def call(self, method: str, path: str, **options: object) -> requests.Response:
        (self.status / "clear_refs").write_text("5")
        start = time.perf_counter()
        reply = self.browser.request(method, f"{self.address}/{path}", **options)
        seconds = time.perf_counter() - start
        if not reply.ok:
            raise SystemExit(f"{path}: {reply.status_code} {reply.text[:200]}")
        peak = re.search(r"VmHWM:\s*(\d+)", (self.status / "status").read_text())[1]
        show(f"{method} /{re.sub(r'[?].*|[0-9a-f]{32}', '', path)}", seconds, int(peak) / 1024)
        return reply

    def wait(self, name: str, path: str, done: object) -> None:
        start = time.perf_counter()
        while not done(self.browser.get(f"{self.address}/{path}")):
            time.sleep(0.5)
        show(name, time.perf_counter() - start)

    def finish(self, name: str, job: int) -> None:
        active = "queued", "running"
        self.wait(f"the job: {name}", f"api/jobs/{job}/", lambda r: r.json()["state"] not in active)

    def build(self, work: Path, raters: int) -> None:
        with Path(shutil.make_archive(work / "people", "zip", work / "people")).open("rb") as file:
            uploaded = self.call("POST", "api/photosets/", files={"archive": file})
        self.finish("find faces", uploaded.json()["job"])
        study = {"settings": SETTINGS | {"slug": "web", "photos": {"folder": "people"}}}
        self.call("POST", "api/plans/", json=study)
        self.call("POST", "api/studies/", json=study)
        shutil.copytree(work / "home/studies/big", work / "home/studies/web")
        job = self.call("POST", "api/studies/web/protect/").json()["id"]
        self.finish("protect, resumed with every photo done", job)
        self.call("POST", "api/studies/web/launch/")
        rehearsal = {"raters": raters, "dropout": 0}
        job = self.call("POST", "api/studies/web/rehearse/", json=rehearsal).json()["id"]
        self.finish("rehearse", job)

    def read(self, raters: int) -> None:
        self.wait(
            "the worker: results are up to date",
            "api/studies/web/live/?raters=simulated",
            lambda reply: (reply.json()["fieldwork"] or {}).get("analyzed") == raters,
        )
        for path in PAGES + [f"api/{each}" for each in READS]:
            self.call("GET", path, params={"raters": "simulated"})
        link = self.browser.get(f"{self.address}/api/studies/web/").json()["links"]["raters"]
        key, arrival = link.split("/")[-2], {"browser": "b" * 32, "consent": True, "adult": True}
        arrival["parameters"] = {"PROLIFIC_PID": "p", "STUDY_ID": "s", "SESSION_ID": "s"}
        self.call("GET", f"rate/{key}/")
        for step in "arrive", "join":
            self.call("POST", f"api/rate/links/{key}/{step}/", json=arrival)

    def erase(self) -> None:
        clone = self.call("POST", "api/studies/web/clone/").json()["slug"]
        for path in f"studies/{clone}/", "photosets/people/people/p00001/", "photosets/people/":
            self.call("DELETE", f"api/{path}")
        self.call("DELETE", "api/studies/web/?confirm=web")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=2000)
    parser.add_argument("--answers", type=int, default=10_000)
    parser.add_argument("--work", type=Path, help="keep all files here")
    parser.add_argument("--parts", default="commands,build,read,erase", help="with --work, some")
    options = parser.parse_args()
    raters, parts = options.answers // TRIALS, options.parts.split(",")
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        isolate(work / "home")
        if "commands" in parts:
            write_photos(work / "people", options.photos)
            time_commands(work, raters)
        command = [*FACESTUDY, "serve", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = next(line for line in server.stdout if line.startswith("Serving"))
                link = subprocess.check_output([*FACESTUDY, "signin"], text=True)
                link = address.split()[-1] + re.search(r"signin/\S+", link)[0]
                researcher = Researcher(server.pid, link)
                if "build" in parts:
                    researcher.build(work, raters)
                if "read" in parts:
                    researcher.read(raters)
                if "erase" in parts:
                    researcher.erase()
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
