"""A researcher's whole job, with no terminal but for the sign-in link."""

import shutil
from pathlib import Path

from playwright.sync_api import expect

from studies.models import Rater
from tests.browser.test_looks import LAPTOP, PHONE, check_page
from tests.studies.raters import Visitor
from tests.studies.researchers import list_faces, make_zip
from tests.tools import facestudy, serving, shared

JOB_MS = 300_000
PASSWORD = "seven quiet herons"


def sign_in(tab):
    tab.page.on("console", lambda note: "Content Security" in note.text and tab.errors.append(note))
    tab.page.goto(facestudy("signin", "--port", tab.address.rpartition(":")[2]).out.strip())
    return tab.page


def check_widths(page):
    """Run axe on a laptop, and look for sideways scrolling there and on a phone."""
    check_page(page)
    page.set_viewport_size(PHONE["viewport"])
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    page.set_viewport_size(LAPTOP["viewport"])


def follow(page, name):
    page.get_by_role("link", name=name).first.click()
    page.wait_for_load_state()
    check_widths(page)


def test_from_a_folder_of_photos_to_a_latex_table(open_tab, clean_home, tmp_path):
    for person in sorted(shared("data/london").iterdir())[:4]:
        for photo in person.glob("*_front.jpg"):
            (tmp_path / "London" / person.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, tmp_path / "London" / person.name / photo.name)
    (tmp_path / "London/001/Zoë.JPG").write_bytes(b"junk")
    tab = open_tab(**LAPTOP)
    page = sign_in(tab)
    check_widths(page)

    follow(page, "Upload photos")
    page.get_by_label("Or a folder").set_input_files(tmp_path / "London")
    page.get_by_label("Consent terms").fill("The subjects consented to use in studies.")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_text("8 of 9 photos can be used")).to_be_visible(timeout=JOB_MS)
    check_widths(page)
    follow(page, "Failed 1")
    tab.expect("001/Zoë.JPG")

    follow(page, "New study with these photos")
    follow(page, "Recognition and preference")
    page.get_by_label("Title", exact=True).fill("London pilot")
    page.get_by_role("group", name="retouch").get_by_label("Method").select_option("blur")
    page.get_by_role("group", name="blur").get_by_label("Sigma").fill("2")
    for name in "mobilefacenet", "facenet":
        for box in page.locator(f"[name^=recognizers][value={name}]").all():
            box.uncheck()
    page.get_by_label("Raters", exact=True).fill("2")
    expect(page.locator("#plan")).to_contain_text("2 raters")
    trials = page.get_by_role("group", name="Preference:").get_by_label("Scored trials")
    trials.fill("3")
    tab.click("Save draft")
    expect(trials).to_have_accessible_description(
        "3 is odd, so a rater could not see both sides equally often. The nearest valid value is 4."
        " Empty for every face once, up to 40."
    )
    check_widths(page)
    trials.fill("2")
    page.get_by_text("Exclusion rules").click()
    page.get_by_label("Most failed attention checks").fill("")
    page.locator("[id='recruiting.section']").get_by_text("More settings").click()
    page.get_by_label("Visits from one address").fill("2")
    tab.click("Save draft")

    tab.click("Protect photos")
    check_widths(page)
    expect(page.locator(".job progress[value]")).to_be_visible(timeout=JOB_MS)
    expect(page.get_by_role("button", name="Launch")).to_be_visible(timeout=JOB_MS)
    follow(page, "Open the gallery")
    page.get_by_role("slider").first.fill("40")
    expect(page.locator(".over").first).to_have_css("clip-path", "inset(0px 60% 0px 0px)")
    expect(page.locator(".figures").first).to_contain_text("Rank, dlib")
    assert (
        page.locator(".over").first.evaluate(
            "image => image.decode().then(() => image.naturalWidth)"
        )
        == 512
    )
    page.get_by_role("link", name="Results").click()
    tab.click("Launch")

    link = page.locator(".copy code").inner_text()
    expect(page.locator("[data-connection]")).to_have_text("Live")
    for finished in "1", "2":
        rater = open_tab()
        rater.page.goto(link)
        rater.consent().answer(9)
        expect(page.locator("[data-live=active]")).to_have_text("1")
        rater.answer()
        rater.leave()
        expect(page.locator("[data-live=complete]")).to_have_text(finished)
        if finished == "1":
            expect(page.locator("[data-part=estimates] .badge")).to_have_text("interim")
            expect(page.locator("[data-part=balance]")).to_contain_text("blur | pixelate")
    expect(page.locator("h1")).to_contain_text("closed")
    expect(page.locator("[data-part=estimates] .badge")).to_have_text("final")
    check_widths(page)

    follow(page, "Raters")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_role("link", name="Results").click()
    expect(page.get_by_text("has changed since")).to_have_count(0)
    check_widths(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="identification as LaTeX").click()
    latex = Path(download.value.path()).read_text()
    assert download.value.suggested_filename == "london-pilot-identification.tex"
    assert (r"\toprule" in latex, "blur" in latex, "simulated" in latex) == (True, True, False)
    assert Rater.objects.filter(kind="person", status="complete").count() == 2


def test_the_other_pages_are_accessible_and_a_colleague_joins(
    study, open_tab, clean_home, tmp_path
):
    facestudy("simulate", "faces", "--raters", 5)
    tab = open_tab(**LAPTOP)
    tab.page.goto(tab.address)
    check_widths(tab.page)
    page = sign_in(tab)
    page.goto(f"{tab.address}/studies/faces/live/?raters=simulated")
    expect(page.locator(".estimates svg").first).to_be_visible()
    check_widths(page)
    follow(page, "Design")
    page.get_by_text("More", exact=True).click()
    follow(page, "Delete")
    page.get_by_role("link", name="Sharing").click()
    tab.click("Make a link")
    check_widths(page)

    colleague = open_tab(**LAPTOP)
    colleague.page.goto(page.locator(".copy code").inner_text())
    check_widths(colleague.page)
    for name, text in ("username", "cy"), ("password1", PASSWORD), ("password2", PASSWORD):
        colleague.page.locator(f"[name={name}]").fill(text)
    colleague.click("Create account")
    colleague.expect("shared · viewer")
    colleague.page.goto(f"{tab.address}/studies/faces/design/")
    check_widths(colleague.page)

    page.get_by_role("link", name="Photos").click()
    for files in {"notes.txt": b""}, list_faces(2):
        (tmp_path / "orl.zip").write_bytes(make_zip(files))
        page.get_by_label("A zip file").set_input_files(tmp_path / "orl.zip")
        page.get_by_role("button", name="Upload", exact=True).click()
        if "notes.txt" in files:
            tab.expect("The archive holds no photos.")
    expect(page.get_by_text("4 of 4 photos")).to_be_visible(timeout=JOB_MS)
    for name in "Remove s01", "Jobs", "Studies", "Account", "Set a password":
        follow(page, name)
    page.goto(f"{tab.address}/new/design/?template=identification")
    tab.click("Edit as TOML")
    expect(page.get_by_label("The study as TOML")).to_contain_text('foils = "random"')
    check_widths(page)


def test_the_live_page_reconnects_by_itself(study, open_tab):
    tab = open_tab()
    with serving() as (_, tab.address):
        page = sign_in(tab)
        page.goto(f"{tab.address}/studies/faces/live/")
        expect(page.locator("[data-connection]")).to_have_text("Live")
    expect(page.locator("[data-connection]")).to_have_text("Reconnecting…")
    Visitor(study).take_part()
    with serving(int(tab.address.rpartition(":")[2])):
        expect(page.locator("[data-live=complete]")).to_have_text("1")


def test_a_rater_under_way_finishes_when_someone_pictured_is_removed(make_study, open_tab):
    tab = open_tab().open(make_study(tasks={"identification": {"trials": 6}})).consent()
    tab.wait()
    trials = Rater.objects.get().trials
    trials.filter(position=7).update(skipped=True)  # Its photos have not been preloaded yet.
    tab.answer(7)
    tab.leave()
    assert Rater.objects.get().status == "complete"
    assert list(trials.filter(answer=None).values_list("position", flat=True)) == [7]
