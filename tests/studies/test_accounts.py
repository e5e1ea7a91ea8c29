from datetime import timedelta

from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from studies.models import Member, Token
from tests.tools import facestudy

PASSWORD = "seven quiet herons"
ACCOUNT = {"username": "cy", "password1": PASSWORD, "password2": PASSWORD}


def sign_in(*arguments):
    (client := Client()).get(facestudy("signin", *arguments).out.strip())
    return client


def invite(owner, role="viewer"):
    page = owner.post("/studies/faces/sharing/", {"role": role}).text
    return page.split('class="copy"><code>')[1].split("<")[0]


def test_only_operators_see_the_studies_that_commands_make(study):
    clients = sign_in("first"), sign_in("second"), sign_in(), sign_in("third", "--operator")
    assert [c.get("/studies/faces/live/").status_code for c in clients] == [200, 404, 200, 200]


def test_an_invitation_makes_one_account_with_its_role(study):
    link, colleague = invite(owner := sign_in()), Client()
    assert "invited as a viewer" in colleague.get(link).text
    assert "kept for the server" in colleague.post(link, ACCOUNT | {"username": "Researcher"}).text
    assert colleague.post(link, ACCOUNT).url == "/studies/faces/"
    assert "has been used" in Client().post(link, ACCOUNT | {"username": "di"}, follow=True).text
    assert (User.objects.count(), User.objects.get(username="cy").is_staff) == (2, False)
    pause, member = ("/studies/faces/status/", {"action": "pause"}), Member.objects.get().pk
    assert colleague.post(*pause).status_code == 403
    owner.post(f"/studies/faces/sharing/{member}/", {"role": "editor"})
    assert colleague.post(*pause).status_code == 302
    owner.post(f"/studies/faces/sharing/{member}/", {"remove": ""})
    assert colleague.post(*pause).status_code == 404


def test_an_invitation_expires_and_its_code_is_not_stored(study):
    link = invite(sign_in())
    assert link.split("/")[-2] not in str(Member.objects.values().get())
    Member.objects.update(created_at=timezone.now() - timedelta(days=7, minutes=1))
    assert "has expired" in Client().post(link, ACCOUNT, follow=True).text


def test_guesses_at_one_account_are_throttled_across_addresses(db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    guess = {"username": "cy", "password": "guess"}
    pages = [Client(REMOTE_ADDR=f"127.0.1.{n}").post("/", guess).text for n in range(51)]
    assert ["Too many attempts" in page for page in pages] == [False] * 50 + [True]


def test_a_token_is_shown_once_and_works_until_it_is_revoked(db):
    browser = sign_in()
    key = (
        browser.post("/account/", {"name": "notebook"}).text.split('"copy"><code>')[1].split("<")[0]
    )
    assert key not in browser.get("/account/").text + str(Token.objects.values().get())
    script = Client(headers={"Authorization": f"Bearer {key}"})
    assert script.get("/api/tokens/").json()["results"][0]["name"] == "notebook"
    assert script.get("/account/").status_code == 302
    browser.post(f"/account/tokens/{Token.objects.get().pk}/")
    assert script.get("/api/tokens/").status_code == 401


def test_a_session_changes_nothing_without_its_csrf_token(ada):
    (forged := Client(enforce_csrf_checks=True)).force_login(ada.user)
    for path in "/api/tokens/", "/api/photosets/", "/account/":
        assert forged.post(path, {"name": "x"}).status_code == 403
