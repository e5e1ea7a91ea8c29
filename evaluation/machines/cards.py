"""Scoring a recognizer on a photo set, beside the cards that its owner may have meant."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from evaluation.machines.photosets import Entry
from evaluation.machines.recall import Seen, search_gallery
from protection.errors import UserError
from protection.recognizers import MOBILEFACENET, Card

STRANGERS_MATCHED = 0.001
CLEARLY_BETTER = 1.03  # Scalings that barely differ stay within this ratio of each other.
SCALINGS = {
    "mean = 127.5, deviation = 128": ((127.5,) * 3, (128,) * 3),
    "mean = 0, deviation = 255": ((0,) * 3, (255,) * 3),
    "mean = 0, deviation = 1": ((0,) * 3, (1,) * 3),
    f"mean = {[*MOBILEFACENET.mean]}, deviation = {[*MOBILEFACENET.deviation]}": (
        MOBILEFACENET.mean,
        MOBILEFACENET.deviation,
    ),
}


@dataclass(frozen=True)
class Score:
    recall: float  # at 1, of any photo
    separation: float  # d' between the cosines of one person's photos and of strangers'
    threshold: float


def list_rivals(card: Card) -> list[Card]:
    """Give the card with the other channel order, and with each usual scaling, named for it."""
    rivals = [replace(card, name=f'channels = "{"rgb" if card.bgr else "bgr"}"', bgr=not card.bgr)]
    for name, (mean, deviation) in SCALINGS.items():
        if not np.allclose([mean, deviation], [card.mean, card.deviation], rtol=0.01):
            rivals.append(replace(card, name=name, mean=mean, deviation=deviation))
    return rivals


def score_card(seen: Mapping[Entry, Seen], name: str) -> Score:
    vectors, people = (
        np.array([s.vectors[name] for s in seen.values()]),
        np.array([e.person for e in seen]),
    )
    first, second = np.triu_indices(len(people), 1)
    cosines, same = (vectors @ vectors.T)[first, second], people[first] == people[second]
    if min(same.sum(), (~same).sum()) < 2:
        raise UserError("The check needs at least two people with two photos each.")
    own, others = cosines[same], cosines[~same]
    separation = (own.mean() - others.mean()) / np.sqrt((own.var() + others.var()) / 2 + 1e-12)
    ranks = search_gallery(seen, seen, name).contexts["protected_query"]
    threshold = np.quantile(others, 1 - STRANGERS_MATCHED)
    return Score(float(ranks.recall("any", 1).mean()), float(separation), float(threshold))
