import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.studies.test_joining import SCREENING

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
LAPTOP = {"viewport": {"width": 1280, "height": 720}}
BOXES = "parts => parts.map(part => part.getBoundingClientRect().toJSON())"


def check_page(page):
    assert [(v["id"], v["nodes"][0]["html"]) for v in Axe().run(page).response["violations"]] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@pytest.mark.parametrize("device", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_every_screen_is_accessible_and_nothing_moves_between_trials(make_study, open_tab, device):
    tab = open_tab(**device).open(make_study(screening=SCREENING))
    page, layouts = tab.page, {}
    tab.expect("I am 18 or older")
    check_page(page)
    tab.consent().page.get_by_label("No", exact=True).check()
    check_page(page)
    tab.click("Continue")
    tab.expect("You will see two photos")
    check_page(page)
    for _ in range(14):
        trial = tab.wait()
        boxes = trial.locator("img, [data-choice]").evaluate_all(BOXES)
        if trial.get_attribute("id") not in layouts:
            check_page(page)
        assert layouts.setdefault(trial.get_attribute("id"), boxes) == boxes
        assert max(box["bottom"] for box in boxes) <= device["viewport"]["height"]
        [side] = {box["width"] for box in trial.locator("img").evaluate_all(BOXES)}
        assert side >= 150
        button = trial.locator("[data-choice]").first
        button.tap() if device is PHONE else button.press("Enter")
    for text, button in (
        ("Nearly done", "Continue"),
        ("about privacy", "Finish"),
        ("are saved", "Withdraw"),
    ):
        tab.expect(text)
        expect(page.get_by_role("button", name=button)).to_be_enabled()
        check_page(page)
        tab.click(button)
    check_page(page)
