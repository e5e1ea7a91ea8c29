"""What goes wrong in browsers on other platforms."""

from playwright.sync_api import expect

from studies.models import Answer, Rater
from tests.browser.conftest import READY
from tests.browser.test_visit import recognize

PHOTOS = "**/photos/*/"


def list_choices():
    return list(Answer.objects.order_by("trial__position").values_list("choice", flat=True))


def test_going_offline_loses_and_skips_nothing(study, open_tab):
    tab = open_tab().open(study).consent()
    tab.answer()
    tab.wait()
    tab.page.context.set_offline(True)
    tab.answer(2, place=1)
    tab.expect("No connection")
    assert list_choices() == ["yes"]
    tab.page.context.set_offline(False)
    tab.answer(11)
    tab.leave()
    assert list_choices() == ["yes", "no", "no"] + ["yes"] * 5 + ["left"] * 6


def test_unsent_answers_outlive_the_tab_and_hold_the_end_back(study, open_tab):
    first = open_tab().open(study).consent()
    first.page.route("**/answers/", lambda route: route.fulfill(status=500))
    first.answer(14)
    first.expect("Saving your answers")
    assert (list_choices(), Rater.objects.get().status) == ([], "active")
    second = open_tab(beside=first)
    first.page.close()
    second.open(study).leave()
    assert (len(list_choices()), Rater.objects.get().status) == (14, "complete")


def test_a_reload_shows_the_same_trial_and_sides_even_with_cookies_off(study, open_tab):
    tab = open_tab(cookies=False).open(study).consent()
    assert (
        tab.page.evaluate("() => { try { return localStorage.length } catch { return 'off' } }")
        == "off"
    )
    tab.answer(10)
    before = tab.number, recognize(tab.wait())
    tab.page.reload()
    assert (tab.number, recognize(tab.wait())) == before
    tab.answer(4)
    tab.leave()
    assert (len(list_choices()), Rater.objects.count()) == (14, 1)


def test_two_tabs_and_the_back_button_store_one_answer(study, open_tab, address):
    first = open_tab().open(study).consent()
    first.wait()
    second = open_tab(beside=first).open(study)
    second.wait()
    with first.page.expect_response("**/answers/"):
        first.answer(place=0)
    with second.page.expect_response("**/answers/"):
        second.answer(place=1)
    first.page.goto(address)
    first.page.go_back()
    assert (first.number, list_choices(), Rater.objects.count()) == (2, ["yes"], 1)


def test_neither_a_second_click_nor_a_held_key_answers_the_next_trial(study, open_tab):
    tab = open_tab().open(study).consent()
    twice = "b => new Promise(done => { b.click(); setTimeout(() => done(b.click()), 250) })"
    tab.wait().locator("[data-choice]").first.evaluate(twice)
    assert tab.number == 2
    tab.wait().locator("[data-choice]").first.focus()
    for key, number in ("s", 3), ("Enter", 4):
        for _ in range(12):
            tab.page.keyboard.down(key)  # Every press after the first is a repeat.
            tab.page.wait_for_timeout(90)
        tab.page.keyboard.up(key)
        assert tab.number == number


def test_buttons_wake_and_timing_starts_only_when_all_photos_are_decoded(study, open_tab):
    tab = open_tab().open(study)
    tab.page.route("**/trials/1/photos/2/", lambda route: route.fulfill(body=b"half a photo"))
    tab.consent().click("Start")
    tab.expect("The photos did not load")
    tab.page.keyboard.press("s")
    tab.page.wait_for_timeout(2000)
    assert (tab.page.locator(f"{READY}, .frame img").count(), list_choices()) == (0, [])
    tab.page.unroute_all()
    tab.page.evaluate("document.querySelector('#identification .trouble button').click()")
    tab.wait()
    waited = tab.page.evaluate("performance.now()")
    with tab.page.expect_response("**/answers/"):
        tab.answer()
    assert Answer.objects.get().response_ms < tab.page.evaluate("performance.now()") - waited + 1500


def test_the_next_photos_are_there_before_the_click(study, open_tab):
    tab = open_tab().open(study).consent()
    tab.wait()
    tab.page.wait_for_load_state("networkidle")
    tab.page.route(PHOTOS, lambda route: route.abort())
    tab.answer()
    assert (tab.number, tab.wait().locator("img").count()) == (2, 2)


def test_a_study_can_set_a_minimum_size(make_study, open_tab):
    tab = open_tab(viewport={"width": 360, "height": 640}).open(make_study(display={"min_px": 250}))
    tab.expect("This window is too small")
    tab.page.set_viewport_size({"width": 1000, "height": 700})
    tab.consent().wait()
    tab.page.set_viewport_size({"width": 360, "height": 640})
    expect(tab.page.locator("#small")).to_be_visible()
    tab.page.set_viewport_size({"width": 1000, "height": 700})
    with tab.page.expect_response("**/answers/"):
        tab.answer()
    assert Answer.objects.get().shown_px >= 250
