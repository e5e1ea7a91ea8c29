"""The recall, percentage and transfer recall of one condition."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import Protocol

import numpy as np

from evaluation import Tables
from evaluation.machines.intervals import estimate_over_people
from evaluation.machines.photosets import Entry
from evaluation.machines.ranks import Embedded, Ranks, rank_mates

KS = (1, 3, 5, 10, 50, 100)
TRANSFER_K = 10
PROTOCOLS = ("any", "mate")
CONTEXTS = ("protected_query", "original_query")


class Seen(Protocol):
    detected: bool
    vectors: dict[str, np.ndarray]


def search_gallery(
    originals: Mapping[Entry, Seen], versions: Mapping[Entry, Seen], recognizer: str
) -> dict[str, Ranks]:
    """Search in both contexts. People without a protected photo stay in every gallery."""
    entries = list(originals)
    numbers = {person: n for n, person in enumerate(sorted({entry.person for entry in entries}))}
    people = np.array([numbers[entry.person] if entry.person else -1 for entry in entries])
    protected = np.array([entry in versions for entry in entries])
    subject = np.isin(people, people[protected])
    before, after = (
        Embedded(
            np.stack([seen[entry].vectors[recognizer] for entry in entries]),
            people,
            np.arange(len(entries)),
        )
        for seen in (originals, {**originals, **versions})
    )
    return {
        "protected_query": rank_mates(after.take(protected), before),
        "original_query": rank_mates(before.take(subject), after.take(protected | ~subject)),
    }


def measure_recall(
    condition: str,
    originals: Mapping[Entry, Seen],
    versions: Mapping[Entry, Seen],
    recognizers: Sequence[str],
    held_out: Collection[str],
    level: float = 0.95,
) -> Tables:
    searches = {name: search_gallery(originals, versions, name) for name in recognizers}
    undetected = sum(not seen.detected for seen in versions.values())
    tables: Tables = {"recall": [], "percentage": [], "transfer_recall": []}

    def add(table: str, labels: dict[str, object], values: np.ndarray, ranks: Ranks) -> None:
        cell = estimate_over_people(values, ranks.people, level, share=True)
        if not len(values):
            cell["note"] = "Recall needs two photos of a person."
        counts = {"gallery": int(ranks.sizes.max(initial=0)), "undetected": undetected}
        tables[table].append({"condition": condition, **labels, **cell, **counts})

    for name, protocol, context in product(recognizers, PROTOCOLS, CONTEXTS):
        ranks = searches[name][context]
        labels: dict[str, object] = {"recognizer": name, "held_out": name in held_out}
        labels |= {"protocol": protocol, "context": context}
        add("percentage", labels, ranks.percentage(protocol), ranks)
        for k in KS:
            add("recall", {**labels, "k": k}, ranks.recall(protocol, k), ranks)
    for protocol, context in product(PROTOCOLS, CONTEXTS):
        if each := [searches[name][context] for name in held_out]:
            values = np.mean([ranks.recall(protocol, TRANSFER_K) for ranks in each], axis=0)
            labels = {"recognizers": ", ".join(held_out), "protocol": protocol, "context": context}
            add("transfer_recall", {**labels, "k": TRANSFER_K}, values, each[0])
    return tables
