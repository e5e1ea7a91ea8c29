"""Time from a rater's click to the frame that paints the next trial's photos, in Chromium.

The baseline is the same page when photos are fetched only after the click.

    python -m benchmarks.click PREVIEW_LINK
"""

import argparse
import shutil
import statistics

from playwright.sync_api import Browser, Route, sync_playwright

READY = ".trial:not([hidden]):has([aria-disabled=false])"
CLICK_AND_TIME = """screen => new Promise(done => {
    const before = screen.dataset.trial, start = performance.now();
    screen.querySelector("[data-choice]").click();
    const check = () => {
        if (screen.hidden) done(null);
        else if (screen.dataset.trial === before) requestAnimationFrame(check);
        else setTimeout(() => done(performance.now() - start));  // Runs once the frame is drawn.
    };
    requestAnimationFrame(check);
})"""


def time_clicks(browser: Browser, link: str, preload: bool) -> list[float]:
    page = browser.new_page()

    def serve_script(route: Route) -> None:  # Both runs pay for the interception.
        script = (reply := route.fetch()).text()
        route.fulfill(response=reply, body=script if preload else script.replace("AHEAD + 1", "1"))

    page.route("**/trials.js", serve_script)
    page.goto(link)
    for box in "adult", "consent":
        page.check(f"[name={box}]")
    times = []
    while True:
        page.locator(f"{READY}, main > .card:not([hidden]) .primary:enabled").wait_for()
        if page.is_visible("#comment"):
            break
        if page.is_visible(READY):
            times.append(page.locator(READY).evaluate(CLICK_AND_TIME))
        else:
            page.locator("main > .card:not([hidden]) .primary").click()
    return [time for time in times if time is not None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("link", help="the preview link of a study that has no screening")
    link = parser.parse_args().link
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        ours, baseline = (time_clicks(browser, link, preload) for preload in (True, False))
    for name, times in ("preloaded", ours), ("not preloaded", baseline):
        median = statistics.median(times)
        print(f"{name}: median {median:.0f} ms, worst {max(times):.0f} ms, {len(times)} clicks")
    print(f"ratio: {statistics.median(baseline) / statistics.median(ours):.1f}")


if __name__ == "__main__":
    main()
