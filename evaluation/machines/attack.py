"""From saved photos to the tables of what recognizers find."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from evaluation import ORIGINAL, Tables
from evaluation.machines.embedding import UNTOUCHED, Embedder, Sighting
from evaluation.machines.photosets import Entry
from evaluation.machines.processing import Processing
from evaluation.machines.recall import Searches, search_gallery, tabulate_searches
from protection.errors import UserError

Sightings = dict[Entry, Sighting]


@dataclass(frozen=True)
class Attack:
    """One condition under attack."""

    files: dict[Entry, Path]  # those that could be used
    versions: Sightings
    searches: dict[str, Searches]  # by recognizer
    missing: int  # how many of the photos wanted have no usable version


@dataclass(frozen=True)
class Attacker:
    """Someone with a gallery of originals and some recognizers."""

    embedder: Embedder
    originals: Sightings
    held_out: Sequence[str]
    processing: Processing = UNTOUCHED

    @classmethod
    def gather(
        cls,
        embedder: Embedder,
        entries: Sequence[Entry],
        held_out: Sequence[str] = (),
        processing: Processing = UNTOUCHED,
    ) -> Self:
        seen = embedder.embed(dict.fromkeys(entry.path for entry in entries), "Embedding originals")
        originals = {entry: seen[entry.path] for entry in entries if entry.path in seen}
        if not any(entry.person for entry in originals):
            raise UserError("No photo of the set could be read and shows a face.")
        return cls(embedder, originals, held_out, processing)

    def without(self, people: Collection[str]) -> Self:
        kept = {entry: seen for entry, seen in self.originals.items() if entry.person not in people}
        return replace(self, originals=kept)

    def look(self, files: Mapping[Entry, Path], condition: str) -> Sightings:
        files = {entry: path for entry, path in files.items() if entry in self.originals}
        if not self.processing.describe() and all(e.path == path for e, path in files.items()):
            return {entry: self.originals[entry] for entry in files}
        photos = {path: self.originals[entry] for entry, path in files.items()}
        seen = self.embedder.embed(photos, f"Attacking {condition}", self.processing)
        return {entry: seen[path] for entry, path in files.items() if path in seen}

    def attack(
        self,
        condition: str,
        files: Mapping[Entry, Path],
        wanted: Sequence[Entry] = (),
        fill: bool = False,
        fed: str = "",
    ) -> Attack:
        """With `fill`, the original stands in for a missing version, as in the paper.

        `fed` names a recognizer that gets its own data from the original, as PartialFace's does.
        """
        versions = self.look(files, condition)
        missing = dict.fromkeys(entry for entry in wanted if entry not in versions)
        if fill:
            versions |= self.look({entry: entry.path for entry in missing}, condition)
        names = [card.name for card in self.embedder.recognizers]
        sources = {entry: self.originals[entry] for entry in versions}
        searches = {
            name: search_gallery(self.originals, sources if name == fed else versions, name)
            for name in names
        }
        usable = {entry: entry.path if entry in missing else files[entry] for entry in versions}
        return Attack(usable, versions, searches, len(missing))

    def tabulate(self, condition: str, attack: Attack, level: float) -> Tables:
        facts = {
            "undetected": sum(not seen.detected for seen in attack.versions.values()),
            "missing": attack.missing,
            "processing": self.processing.describe(),
        }
        return tabulate_searches(condition, attack.searches, self.held_out, facts, level)

    def tabulate_all(self, attacks: Mapping[str, Attack], level: float = 0.95) -> Tables:
        """Measure each condition, after the unprotected photos of the same people."""
        protected = {entry for attack in attacks.values() for entry in attack.versions}
        baseline = {e: e.path for e in self.originals if (e in protected if attacks else e.person)}
        tables: Tables = {}
        for name, attack in {ORIGINAL: self.attack(ORIGINAL, baseline), **attacks}.items():
            for table, rows in self.tabulate(name, attack, level).items():
                tables.setdefault(table, []).extend(rows)
        return tables
