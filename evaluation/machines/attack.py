"""From saved photos to the tables of what recognizers find."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from evaluation import ORIGINAL, Tables
from evaluation.machines.embedding import Embedder, Sighting
from evaluation.machines.photosets import Entry
from evaluation.machines.recall import measure_recall
from protection.errors import UserError

Sightings = dict[Entry, Sighting]


def embed_originals(embedder: Embedder, entries: Sequence[Entry]) -> Sightings:
    seen = embedder.embed(dict.fromkeys(entry.path for entry in entries), "Embedding originals")
    originals = {entry: seen[entry.path] for entry in entries if entry.path in seen}
    if not any(entry.person for entry in originals):
        raise UserError("No photo of the set could be read and shows a face.")
    return originals


def embed_versions(
    embedder: Embedder, originals: Sightings, versions: Mapping[Entry, Path], condition: str
) -> Sightings:
    photos = {path: originals[entry] for entry, path in versions.items() if entry in originals}
    seen = embedder.embed(photos, f"Attacking {condition}")
    return {entry: seen[path] for entry, path in versions.items() if path in seen}


def tabulate_recall(
    originals: Sightings,
    conditions: Mapping[str, Sightings],
    recognizers: Sequence[str],
    held_out: Collection[str],
    level: float = 0.95,
) -> Tables:
    """Measure each condition, after the unprotected photos of the same people."""
    protected = {entry for versions in conditions.values() for entry in versions}
    baseline = {
        entry: seen
        for entry, seen in originals.items()
        if (entry in protected if conditions else entry.person)
    }
    tables: Tables = {}
    for name, versions in {ORIGINAL: baseline, **conditions}.items():
        measured = measure_recall(name, originals, versions, recognizers, held_out, level)
        for table, rows in measured.items():
            tables.setdefault(table, []).extend(rows)
    return tables
