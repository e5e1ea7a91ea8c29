import json
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.tools import need_program, serving

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
READY = ".trial:not([hidden]):has([aria-disabled=false])"


@pytest.fixture(scope="package")
def chromium():
    path = need_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium, {"executable_path": path, "args": FLAGS}


@pytest.fixture(scope="package")
def browser(chromium):
    expect.set_options(timeout=20_000)
    with chromium[0].launch(**chromium[1]) as browser:
        yield browser


@pytest.fixture(scope="package")
def address(django_db_setup):
    with serving() as (_, address):
        yield address


class Tab:
    """A browser tab, used as a rater uses it."""

    def __init__(self, page, address):
        self.page, self.address, self.errors = page, address, []
        page.on("pageerror", lambda error: self.errors.append(error))

    def open(self, study, parameters=None):
        self.page.goto(f"{self.address}/rate/{study.link_key}/?{urlencode(parameters or {})}")
        return self

    def click(self, name):
        self.page.get_by_role("button", name=name).click()

    def consent(self):
        self.page.get_by_label("I am 18 or older").check()
        self.page.get_by_label("agree to take part").check()
        self.click("Continue")
        return self

    def wait(self):
        """Pass any instructions, and give the trial that is ready for an answer."""
        self.page.locator(f"{READY}, [id$=-intro]:not([hidden])").wait_for()
        if self.page.get_by_role("button", name="Start").is_visible():
            self.click("Start")
        self.page.locator(READY).wait_for()
        return self.page.locator(READY)

    @property
    def number(self):
        return int(self.wait().get_attribute("data-trial"))

    def answer(self, count=1, place=0):
        for _ in range(count):
            self.wait().locator("[data-choice]").nth(place).click()

    def leave(self):
        self.click("Continue")
        self.click("Finish")

    def expect(self, text):
        expect(self.page.get_by_text(text).locator("visible=true")).to_be_visible()


@pytest.fixture
def open_tab(transactional_db, chromium, browser, address, tmp_path):
    tabs = []

    def open_tab(beside=None, cookies=True, **options):
        if beside:
            context = beside.page.context
        elif cookies:
            context = browser.new_context(**options)
        else:
            (tmp_path / "Default").mkdir()
            blocked = {"profile": {"default_content_setting_values": {"cookies": 2}}}
            (tmp_path / "Default/Preferences").write_text(json.dumps(blocked))
            context = chromium[0].launch_persistent_context(tmp_path, **chromium[1])
        tabs.append(Tab(context.new_page(), address))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    assert [error for tab in tabs for error in tab.errors] == []
