import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from studies.models import Answer, Picture, Rater
from tests.studies.raters import PROLIFIC, prolific_ids
from tests.studies.test_export import export, read_csv
from tests.studies.test_joining import SCREENING

READ_PIXELS = """images => images.map(image => {
    const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
    canvas.drawImage(image, 0, 0);
    return [...canvas.getImageData(0, 0, image.naturalWidth, image.naturalHeight).data];
})"""


def recognize(trial):
    """Say which photo and condition each image on the screen is, from left to right."""
    known = {
        Image.open(picture.path).convert("RGBA").tobytes(): picture
        for picture in Picture.objects.all()
    }
    return [known[bytes(pixels)] for pixels in trial.locator("img").evaluate_all(READ_PIXELS)]


def test_a_rater_does_both_tasks_and_the_export_has_exactly_those_answers(
    make_study, open_tab, tmp_path
):
    tab = open_tab().open(make_study(screening=SCREENING)).consent()
    tab.page.get_by_label("No", exact=True).check()
    tab.click("Continue")
    random, given = np.random.default_rng(0), []
    for number in range(1, 15):
        trial = tab.wait()
        shown = recognize(trial)
        row = dict.fromkeys(["left", "right", "choice", "condition", "same_person", "answer"], "")
        if len(shown) == 2:
            key, row["answer"] = [("s", "yes"), ("d", "no")][random.integers(2)]
            row["condition"] = shown[1].condition
            row["same_person"] = "yes" if shown[0].person == shown[1].person else "no"
            tab.page.keyboard.press(key)
        else:
            label, row["choice"] = [("Left", "left"), ("No preference", "tie"), ("Right", "right")][
                number % 3
            ]
            row["left"], center, row["right"] = (picture.condition for picture in shown)
            assert center == "original"
            tab.click(label)
        given.append({"trial": str(number), "item": shown[1].person, **row})
    tab.page.get_by_role("textbox").fill("Très bien")
    tab.leave()
    tab.expect("All your answers are saved")

    tables, rows = export(tmp_path), read_csv(tmp_path / "answers.csv")
    assert [{key: row[key] for key in given[0]} for row in rows] == given
    assert {(row["status"], row["included"]) for row in rows} == {("complete", "true")}
    assert all(int(row["shown_px"]) > 300 and int(row["response_ms"]) > 300 for row in rows)
    assert tables["preference"][0]["answers"] == 4
    assert read_csv(tmp_path / "raters.csv")[0]["comment"] == "Très bien"


def test_confidence_is_recorded(make_study, open_tab):
    tab = (
        open_tab()
        .open(make_study(tasks={"identification": {"confidence": True, "trials": 2}}))
        .consent()
    )
    for key in "1346":
        tab.wait()
        tab.page.keyboard.press(key)
    tab.leave()
    stored = Answer.objects.order_by("pk").values_list("choice", "confidence")
    assert list(stored) == [("yes", 3), ("yes", 1), ("no", 1), ("no", 3)]


def test_the_end_shows_the_code_and_redirects_and_a_return_shows_it_again(
    make_study, open_tab, address
):
    exits = {"complete": {"code": "DONE123", "url": f"{address}/?cc={{code}}"}}
    study = make_study(recruiting=PROLIFIC | exits)
    tab = open_tab().open(study, prolific_ids(1)).consent()
    tab.answer(14)
    tab.leave()
    tab.expect("DONE123")
    tab.page.wait_for_url(f"{address}/?cc=DONE123")
    again = open_tab().open(study, prolific_ids(1))
    again.expect("DONE123")
    expect(again.page.get_by_role("link", name="Return")).to_have_attribute(
        "href", f"{address}/?cc=DONE123"
    )


def test_declining_stores_nothing(study, open_tab):
    tab = open_tab().open(study)
    tab.click("I will not take part")
    tab.expect("we have stored nothing")
    assert not Rater.objects.exists()


@pytest.mark.parametrize("afterwards", [False, True])
def test_a_rater_withdraws_during_or_after(make_study, open_tab, afterwards):
    tab = (
        open_tab()
        .open(make_study(tasks={"identification": {"confidence": True, "trials": 2}}))
        .consent()
    )
    tab.answer(4 if afterwards else 2)
    if afterwards:
        tab.click("Continue")
        link = tab.page.get_by_role("link", name="private link").evaluate("link => link.href")
        tab = open_tab()
        tab.page.goto(link)
    tab.click("Withdraw and erase")
    tab.click("Erase them")
    tab.expect("Your answers are erased")
    assert (Answer.objects.count(), Rater.objects.get().status) == (0, "withdrawn")
