"""Sharing a condition's photos among workers.

The job that splits them works too, and takes back any batch whose worker has died. So it ends
even if no message gets through.
"""

import contextlib
import functools
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import F

from evaluation.machines.protecting import Workshop, name_recipe
from protection.decoys import Decoys
from protection.errors import UserError
from protection.files import hash_values, write_whole
from protection.methods import METHODS, Method
from protection.progress import Advance
from protection.protect import Outcome, Protector
from protection.recognizers import RECOGNIZERS
from protection.recognizers.card import Card
from studies import storage
from studies.jobs.messages import BATCH, send
from studies.locks import Taken, hold
from studies.models import Batch

MOST_PHOTOS, FEWEST_PHOTOS, BATCHES = 128, 8, 32
MAX_STARTS = 3
POLL_S = 0.25
HANDOFF = "handoff"

Files = Sequence[tuple[Path, Path]]


class SharedWorkshop(Workshop):
    """Its photos are kept in the storage, and with Redis they are made by all workers."""

    def restore(self, folder: Path) -> None:
        storage.fetch(folder)

    def make(
        self, method: Method, surrogates: Sequence[Card], files: Files, advance: Advance
    ) -> Iterator[Outcome]:
        if not (settings.REDIS_URL and len(files) > FEWEST_PHOTOS):
            yield from publish_each(super().make(method, surrogates, files, advance))
            return
        slug, handoff = self.folder.parent.name, self.folder.with_name(HANDOFF)
        batches = Batch.objects.filter(slug=slug)
        batches.delete()  # those of a run that was killed
        try:
            for batch in self.split(method, surrogates, files, slug, handoff):
                send(BATCH, batch.pk)
            problems = gather(slug, advance)
        finally:
            batches.delete()
            storage.erase(handoff)
        for source, target in files:
            yield Outcome(source, target, problem=problems.get(storage.name_file(target), ""))
        storage.fetch_files(t for _, t in files if storage.name_file(t) not in problems)

    def split(
        self, method: Method, surrogates: Sequence[Card], files: Files, slug: str, handoff: Path
    ) -> list[Batch]:
        """Photos that only this machine has, and the decoys, are handed over for the while."""

        def hand_over(path: Path, name: str) -> str:
            with write_whole(copy := handoff / name) as scratch:
                shutil.copyfile(path, scratch)
            return storage.name_file(copy)

        def share(path: Path) -> str:
            name = storage.name_file(path)
            return hand_over(path, hash_values(name)) if Path(name).is_absolute() else name

        decoys = handoff / hash_values(self.decoys.fingerprint) if method.uses_decoys else None
        if decoys:
            self.decoys.list_strangers()  # It says what is wrong if there are none.
            for number, person in enumerate(self.decoys.strangers):
                hand_over(self.decoys.people[person][0], f"{decoys.name}/{number:05}.png")
        recipe = {
            "method": next(name for name, kind in METHODS.parts.items() if kind is type(method)),
            "settings": method.model_dump(mode="json"),
            "surrogates": [card.name for card in surrogates],
            "seed": self.seed,
            "decoys": decoys and storage.name_file(decoys),
            "name": name_recipe(method, surrogates, self.seed, self.decoys),
        }
        pairs = [(share(source), storage.name_file(target)) for source, target in files]
        storage.publish(handoff)
        size = min(MOST_PHOTOS, max(FEWEST_PHOTOS, len(pairs) // BATCHES))
        return Batch.objects.bulk_create(
            Batch(slug=slug, recipe=recipe, files=pairs[start : start + size])
            for start in range(0, len(pairs), size)
        )


def publish_each(outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
    for outcome in outcomes:
        storage.publish(outcome.target)
        yield outcome


def gather(slug: str, advance: Advance) -> dict[str, str]:
    """Work from the last batch, since the others start at the first. Give the photos' problems."""
    batches = Batch.objects.filter(slug=slug)
    left = {pk: len(files) for pk, files in batches.order_by("-pk").values_list("pk", "files")}
    while left:
        if not any(run_batch(pk, lambda _: advance(0), own=True) for pk in left):
            time.sleep(POLL_S)
        done = batches.filter(done=True).values_list("pk", flat=True)
        advance(sum(left.pop(pk, 0) for pk in done))
    found = batches.values_list("problems", flat=True)
    return {name: problem for problems in found for name, problem in problems.items()}


@functools.lru_cache(1)
def load_decoys(name: str | None) -> Decoys:
    """A worker reads the faces once for all its batches."""
    if name is None:
        return Decoys()
    storage.fetch(storage.find_file(name))
    decoys = Decoys(storage.find_file(name))
    assert decoys.fingerprint and decoys.list_strangers()  # before the copies are removed
    return decoys


def read_recipe(recipe: dict[str, Any]) -> Protector:
    method = METHODS.get(recipe["method"]).parse(recipe["settings"], recipe["method"])
    surrogates = [RECOGNIZERS.get(name) for name in recipe["surrogates"]]
    for weights in (*method.weights, *(card.weights for card in surrogates)):
        weights.locate() or weights.pull()
    decoys = load_decoys(recipe["decoys"])
    if name_recipe(method, surrogates, recipe["seed"], decoys) != recipe["name"]:
        raise UserError(f"This worker has other weights or another version of {recipe['method']}.")
    return Protector([method], surrogates, decoys, recipe["seed"], every_face=False)


def run_batch(number: int, advance: Advance = lambda photos: None, own: bool = False) -> bool:
    """Protect a batch, unless it is done or another worker has it, and say whether we did."""
    waiting = Batch.objects.filter(pk=number, done=False)
    if not waiting.exists():
        return False
    with contextlib.suppress(Taken), hold(f"batch-{number}"):
        if (batch := waiting.first()) is None or (batch.starts >= MAX_STARTS and not own):
            return False
        protector = read_recipe(batch.recipe)
        waiting.update(starts=F("starts") + 1)
        files = [(storage.find_file(a), storage.find_file(b)) for a, b in batch.files]
        storage.fetch_files(source for source, _ in files)
        problems = {}
        for outcome in protector.protect_files(files, advance):
            if not waiting.exists():
                break
            storage.publish(outcome.target)
            if outcome.problem:
                problems[storage.name_file(outcome.target)] = outcome.problem
        if waiting.update(done=True, problems=problems):
            return True
        # The job was cancelled, and someone in this batch may have been erased since.
        storage.erase(*(target for source, target in files if not storage.exists(source)))
    return False
