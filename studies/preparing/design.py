"""Fixing, at launch, which photos each task shows."""

import math
import random
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from evaluation.machines.photosets import Entry
from studies.errors import BadSettings
from studies.spec import StudySpec

DEFAULT_TRIALS = 40

Design = dict[str, Any]
Albums = list[list[Entry]]  # each person's photos
Vectors = Mapping[Entry, Mapping[str, np.ndarray]]


def design_tasks(
    spec: StudySpec, done: Mapping[str, Collection[Entry]], vectors: Vectors
) -> Design:
    """`done` has each condition's photos. A task shows only photos that all of its own have."""
    design = {}
    if task := spec.tasks.identification:
        albums = gather_albums(done, spec.identified(), spec.seed)
        design["identification"] = {
            "conditions": spec.identified(),
            **design_identification(albums, task.trials, task.foils, vectors, spec.seed),
        }
    if spec.tasks.preference:
        albums = gather_albums(done, [name for pair in spec.pairs() for name in pair], spec.seed)
        design["preference"] = {
            "pairs": spec.pairs(),
            **design_preference(albums, spec.tasks.preference.trials, len(spec.pairs())),
        }
    return design


def gather_albums(done: Mapping[str, Collection[Entry]], names: Sequence[str], seed: int) -> Albums:
    albums: dict[str, list[Entry]] = {}
    for entry in sorted(set.intersection(*(set(done[name]) for name in names)), key=name_photo):
        albums.setdefault(entry.person, []).append(entry)
    return random.Random(seed).sample(list(albums.values()), len(albums))


def name_photo(entry: Entry) -> str:
    return entry.name.as_posix()


def take_rounds(albums: Albums, needed: int) -> list[Entry]:
    """Take everyone's first photo, then everyone's second, until there are enough."""
    photos: list[Entry] = []
    for place in range(max(map(len, albums), default=0)):
        if len(photos) < needed:
            photos += [album[place] for album in albums if place < len(album)]
    return photos


def count_preference_trials(sizes: Sequence[int], trials: int | None, pairs: int) -> int:
    """`sizes` has the number of each person's photos."""
    most = sum(sizes) // 2 * 2 * pairs
    if not most:
        raise BadSettings(
            {"tasks.preference": "needs two photos with a face in all its conditions."}
        )
    trials = trials or min(DEFAULT_TRIALS, max(1, len(sizes) // 2) * 2 * pairs)
    return require_enough("preference", trials, most)


def count_identification_trials(sizes: Sequence[int], trials: int | None) -> int:
    probes = [size - 1 for size in sizes if size > 1]
    if len(probes) < 2:
        raise BadSettings({"tasks.identification": "needs two people with two photos each."})
    return require_enough("identification", trials or min(DEFAULT_TRIALS, len(probes)), sum(probes))


def design_preference(albums: Albums, trials: int | None, pairs: int) -> Design:
    trials = count_preference_trials([*map(len, albums)], trials, pairs)
    photos = take_rounds(albums, 2 * math.ceil(trials / 2 / pairs))
    return {"trials": trials, "photos": [name_photo(entry) for entry in photos]}


def design_identification(
    albums: Albums, trials: int | None, foils: str, vectors: Vectors, seed: int
) -> Design:
    """A person's first photo is their reference, and the following ones are probes."""
    trials = count_identification_trials([*map(len, albums)], trials)
    albums = [album for album in albums if len(album) > 1]
    probes = take_rounds([album[1:] for album in albums], trials)
    likeness = compare_people(albums, vectors)
    scores = likeness.copy()
    if foils == "random":
        scores = np.random.default_rng(seed).random(likeness.shape)
    np.fill_diagonal(scores, -np.inf)
    foil_of = linear_sum_assignment(scores, maximize=True)[1]  # Each is one other's foil.
    np.fill_diagonal(likeness, np.inf)
    numbers = {album[0].person: number for number, album in enumerate(albums)}
    shown = set(probes)
    items = []
    for probe in probes:
        number = numbers[probe.person]
        album = albums[number]
        roles = {
            "probe": probe,
            "same": album[0],
            "foil": albums[foil_of[number]][0],
            # For trials that are not scored, which must not use up a probe.
            "spare": album[0] if album[-1] in shown else album[-1],
            "stranger": albums[likeness[number].argmin()][0],
        }
        items.append({role: name_photo(entry) for role, entry in roles.items()})
    return {"trials": trials, "items": items}


def compare_people(albums: Albums, vectors: Vectors) -> np.ndarray:
    """Average, over recognizers, the cosines between people relative to the average face."""
    matrices = []
    for recognizer in vectors[albums[0][0]]:
        means = np.array([np.mean([vectors[e][recognizer] for e in a], axis=0) for a in albums])
        means -= means.mean(axis=0)
        means /= np.linalg.norm(means, axis=1, keepdims=True) + 1e-12
        matrices.append(means @ means.T)
    return np.mean(matrices, axis=0)


def require_enough(task: str, trials: int, most: int) -> int:
    if trials > most:
        problem = (
            f"{trials} would show a rater a photo twice. The nearest valid value is {most};"
            " more trials need more photos."
        )
        raise BadSettings({f"tasks.{task}.trials": problem})
    return trials
