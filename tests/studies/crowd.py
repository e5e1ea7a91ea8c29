"""Many raters at once on real servers, who send again until they get through, as browsers do."""

import http.client
import json
import random
import secrets
import threading
import time
from urllib.parse import urlsplit

from tests.studies.raters import make_answer, prolific_ids

PATIENCE_S = 120


class Crowd:
    def __init__(self, key, addresses, size, dropouts=0, pause=0):
        self.key, self.ports = key, [urlsplit(address).port for address in addresses]
        self.size, self.dropouts, self.pause = size, dropouts, pause
        self.gate = threading.Barrier(size)
        self.acknowledged, self.statuses, self.resent = [], [], []

    def send(self, method, path, data=None, token=""):
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            connection = http.client.HTTPConnection(
                "127.0.0.1", random.choice(self.ports), timeout=60
            )
            try:
                connection.request(method, f"/api/rate/{path}/", data and json.dumps(data), headers)
                reply = connection.getresponse()
                self.statuses.append(reply.status)
                if reply.status < 500:
                    return json.load(reply) if method == "POST" else reply.read()
            except (OSError, http.client.HTTPException, ValueError):
                pass
            finally:
                connection.close()
            self.resent.append(path)
            time.sleep(0.2)
        raise TimeoutError(path)

    def take_part(self, number):
        arrival = {"browser": secrets.token_hex(), "parameters": prolific_ids(number)}
        self.gate.wait()
        visit = self.send(
            "POST", f"links/{self.key}/join", arrival | {"consent": True, "adult": True}
        )
        token = visit["token"]
        for trial in visit["trials"][: number % 13 if number < self.dropouts else None]:
            assert self.send("GET", f"trials/{trial['trial']}/photos/2", token=token)[1:4] == b"PNG"
            time.sleep(self.pause)
            answer = make_answer(trial, response_ms=number)
            assert self.send("POST", "answers", [answer], token) == {"stored": [answer["trial"]]}
            self.acknowledged.append((token, answer["trial"], answer["choice"], number))
        return self.send("POST", "finish", {"comment": ""}, token).get("code")

    def start(self, pool):
        self.visits = [pool.submit(self.take_part, number) for number in range(self.size)]
        return self

    def wait_for(self, answers):
        while len(self.acknowledged) < answers and not all(visit.done() for visit in self.visits):
            time.sleep(0.005)

    def collect_codes(self):
        return [visit.result() for visit in self.visits]
