"""Time the researcher's pages for a study of 1,000 simulated raters, on Linux.

It builds the study from the shipped photos in a scratch data folder, and serves it on loopback.
Then it times a rater's answers, with and without live pages open.

    python -m benchmarks.pages
"""

import argparse
import os
import re
import secrets
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import django
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.timing import FACESTUDY, isolate
from protection.shipped import SHIPPED_PHOTOS

STUDY = f"""\
photos = {{ folder = '{SHIPPED_PHOTOS}', per_person = 2 }}
recognizers.held_out = ["dlib"]
conditions = {{ blur = {{}}, faint = {{ method = "blur", sigma = 2 }}, pixelate = {{}} }}
tasks = {{ identification.trials = 40, preference.trials = 40 }}
exclude.max_failed_attention = 0
"""
TABS = ("", "live/", "raters/", "gallery/", "design/", "sharing/")
PATHS = ["/", *(f"/studies/big/{tab}?raters=simulated" for tab in TABS)]
REPEATS, WATCHERS, VISITS, ANSWER_EVERY_S = 10, 5, 3, 0.05
TIMING = "performance.getEntriesByType('navigation')[0].toJSON()"
ANSWER = """async ([token, answer]) => {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const start = performance.now();
    const reply = await fetch("/api/rate/answers/", { method: "POST", headers, body: answer });
    if (!reply.ok) throw new Error(reply.status);
    return performance.now() - start;
}"""


def read_cpu_ms(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e6


def time_page(page: Page, url: str, server: int) -> str:
    replies, opens, cpu = [], [], read_cpu_ms(server)
    for _ in range(REPEATS):
        page.goto(url, wait_until="networkidle")  # Its photos would hold up the next.
        timing = page.evaluate(TIMING)
        replies.append(timing["responseEnd"] - timing["requestStart"])
        opens.append(timing["domContentLoadedEventEnd"])
    figures = statistics.median(replies), statistics.median(opens), max(opens)
    return "".join(f"{ms:10.0f}" for ms in (*figures, (read_cpu_ms(server) - cpu) / REPEATS))


def time_answers(page: Page) -> list[float]:
    """These raters are simulated too, so the worker recomputes the large study all the while."""
    from studies.models import Rater, Study
    from studies.rating import joining, plan

    study, times = Study.objects.get(), []
    for _ in range(VISITS):
        arrival = joining.identify(study, Rater.Kind.SIMULATED, {}, secrets.token_hex())
        rater = joining.join(study, arrival, [])
        for number, task in list(rater.trials.values_list("position", "task")):
            facts = f'"choice": "{plan.CHOICES[task][0]}", "response_ms": 900, "shown_px": 300'
            times.append(page.evaluate(ANSWER, [rater.token, f'[{{"trial": {number}, {facts}}}]']))
            time.sleep(ANSWER_EVERY_S)
    return times


def measure(link: str, server: int) -> None:
    address = re.match(r"http://[^/]+", link)[0]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = (context := browser.new_context()).new_page()
        page.goto(link)
        page.goto(address + PATHS[1])
        expect(page.get_by_text("Simulated raters, not people.")).to_be_visible(timeout=300_000)
        print(f"{'ms':28}{'reply':>10}{'open':>10}{'worst':>10}{'server CPU':>11}")
        for path in PATHS:
            print(f"{path.split('?')[0]:28}{time_page(page, address + path, server)}")
        page.goto(address + "/jobs/")
        for watchers in 0, WATCHERS:
            for _ in range(watchers):
                context.new_page().goto(address + PATHS[2])
            times = time_answers(page)
            median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(
                f"an answer, with {watchers} live pages open: median {median:.1f} ms,"
                f" 95th percentile {slow:.1f} ms, {len(times)} answers"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raters", default="1000")
    parser.add_argument("--home", type=Path, help="keep the study here, to use it again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = options.home or Path(scratch)
        isolate(home)
        os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop here.
        if not (home / "studies/big").exists():
            (file := Path(scratch, "big.toml")).write_text(STUDY)
            subprocess.run([*FACESTUDY, "run", file], stdout=subprocess.DEVNULL)
            subprocess.run([*FACESTUDY, "simulate", "big", "--raters", options.raters], check=True)
        django.setup()
        from studies.links import FIRST_ACCOUNT, link_signin
        from studies.models import Study
        from studies.reporting.snapshots import refresh_snapshot

        start = time.process_time()
        refresh_snapshot(Study.objects.get(), simulated=True)
        print(f"computing the results, as the worker does: {time.process_time() - start:.1f} s CPU")
        command = [*FACESTUDY, "serve", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                line = next(line for line in server.stdout if line.startswith("Serving"))
                measure(link_signin(FIRST_ACCOUNT, re.search(r"http://[^/]+", line)[0]), server.pid)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
