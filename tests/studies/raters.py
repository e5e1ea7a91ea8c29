"""A rater who makes the requests that the browser makes."""

import secrets

from django.test import Client

PROLIFIC = {
    "recruiter": "prolific",
    "complete": {"code": "DONE123"},
    "no_consent": {"code": "NO1"},
    "screened_out": {"code": "OUT1"},
    "full": {"code": "FULL1"},
}
FIRST_CHOICE = {"identification": "yes", "preference": "left"}


def prolific_ids(number):
    return {"PROLIFIC_PID": f"pid{number:021}", "STUDY_ID": "s", "SESSION_ID": f"sub{number:021}"}


def make_answer(trial, **changes):
    choice = trial["instructed"] or FIRST_CHOICE[trial["task"]]
    return {
        "trial": trial["trial"],
        "choice": choice,
        "response_ms": 900,
        "shown_px": 300,
    } | changes


class Visitor:
    def __init__(self, study, parameters=None, address="127.0.0.1", key=None):
        self.link = f"links/{key or study.link_key}"
        self.client = Client(REMOTE_ADDR=address)
        self.arrival = {"browser": secrets.token_hex(), "parameters": parameters or {}}
        self.visit = {}

    def send(self, method, path, data=None):
        headers = (
            {"Authorization": f"Bearer {self.visit['token']}"} if "token" in self.visit else {}
        )
        request = getattr(self.client, method)
        return request(f"/api/rate/{path}/", data, content_type="application/json", headers=headers)

    def arrive(self):
        self.visit = self.send("post", f"{self.link}/arrive", self.arrival).json()
        return self.visit

    def join(self, **changes):
        sent = self.arrival | {"consent": True, "adult": True} | changes
        self.visit = self.send("post", f"{self.link}/join", sent).json()
        return self.visit

    def answer(self, trials=slice(None), **changes):
        answers = [make_answer(trial, **changes) for trial in self.visit["trials"][trials]]
        return self.send("post", "answers", answers)

    def finish(self, **sent):
        return self.send("post", "finish", sent)

    def take_part(self, **changes):
        self.join()
        self.answer(**changes)
        return self.finish().json()
