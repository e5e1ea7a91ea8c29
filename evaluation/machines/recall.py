"""The searches that an attacker can make for one condition, and their tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

from evaluation import Row, Tables
from evaluation.machines.intervals import estimate_over_people
from evaluation.machines.photosets import Entry
from evaluation.machines.ranks import Embedded, Ranks, rank_mates

KS = (1, 3, 5, 10, 50, 100)
TRANSFER_K = 10
PROTOCOLS = ("any", "mate")
CONTEXTS = ("protected_query", "original_query")
TABLES = ("recall", "percentage", "transfer_recall", "farthest", "linking")


class Seen(Protocol):
    vectors: dict[str, np.ndarray]


@dataclass(frozen=True)
class Searches:
    contexts: dict[str, Ranks]
    linking: Ranks  # of protected photos among protected photos
    first_found: dict[Entry, int]  # where each protected photo finds its person, counted from one


def search_gallery(
    originals: Mapping[Entry, Seen], versions: Mapping[Entry, Seen], recognizer: str
) -> Searches:
    """People without a protected photo stay in every gallery."""
    entries = list(originals)
    numbers = {person: n for n, person in enumerate(sorted({entry.person for entry in entries}))}
    people = np.array([numbers[entry.person] if entry.person else -1 for entry in entries])
    protected = np.array([entry in versions for entry in entries])
    subject = np.isin(people, people[protected])

    def gather(seen: Mapping[Entry, Seen], chosen: np.ndarray) -> Embedded:
        rows = np.flatnonzero(chosen)
        vectors = np.array([seen[entries[row]].vectors[recognizer] for row in rows])
        return Embedded(vectors, people[rows], rows)

    queries = gather(versions, protected)
    ranks = rank_mates(queries, gather(originals, np.ones_like(protected)))
    after = gather({**originals, **versions}, protected | ~subject)
    back = rank_mates(gather(originals, subject), after)
    found = {entries[n]: int(best) + 1 for n, best in zip(ranks.photos, ranks.best(), strict=True)}
    return Searches(
        dict(zip(CONTEXTS, (ranks, back), strict=True)), rank_mates(queries, after), found
    )


def tabulate_searches(
    condition: str,
    searches: Mapping[str, Searches],
    held_out: Sequence[str],
    facts: Row,
    level: float,
) -> Tables:
    tables: Tables = {name: [] for name in TABLES}

    def add(table: str, labels: Row, values: np.ndarray, ranks: Ranks) -> None:
        cell = estimate_over_people(values, ranks.people, level, share=True)
        if not len(values):
            kind = "protected photos" if table == "linking" else "photos"
            cell["note"] = f"Recall needs two {kind} of a person."
        gallery = int(ranks.sizes.max(initial=0))
        tables[table].append(
            {"condition": condition, **labels, **cell, "gallery": gallery, **facts}
        )

    for name, search in searches.items():
        who: Row = {"recognizer": name, "held_out": name in held_out}
        ranks = search.contexts["protected_query"]
        add("farthest", who | {"k": TRANSFER_K}, ranks.found_farthest(TRANSFER_K), ranks)
        for protocol in PROTOCOLS:
            linked = search.linking.recall(protocol, TRANSFER_K)
            add("linking", who | {"protocol": protocol, "k": TRANSFER_K}, linked, search.linking)
            for context, ranks in search.contexts.items():
                labels = who | {"protocol": protocol, "context": context}
                add("percentage", labels, ranks.percentage(protocol), ranks)
                for k in KS:
                    add("recall", labels | {"k": k}, ranks.recall(protocol, k), ranks)
    for protocol, context in product(PROTOCOLS, CONTEXTS):
        if each := [searches[name].contexts[context] for name in held_out]:
            values = np.mean([ranks.recall(protocol, TRANSFER_K) for ranks in each], axis=0)
            labels = {"recognizers": ", ".join(held_out), "protocol": protocol, "context": context}
            add("transfer_recall", labels | {"k": TRANSFER_K}, values, each[0])
    return tables
