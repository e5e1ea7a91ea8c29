"""Protecting a photo set's photos, except those that an earlier run has done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evaluation.machines.photosets import Entry, Problems
from protection.decoys import Decoys
from protection.files import hash_file, hash_values
from protection.methods import Method
from protection.progress import progress_bar, say
from protection.protect import Protector
from protection.recognizers.card import Card


@dataclass(frozen=True)
class Workshop:
    folder: Path
    decoys: Decoys
    seed: int
    problems: Problems

    def protect(
        self, label: str, method: Method, surrogates: Sequence[Card], sources: Mapping[Entry, Path]
    ) -> dict[Entry, Path]:
        """Give each photo's protected file. Its path names all that decides it, so runs resume."""
        key = hash_values(
            method.revision,
            sorted(method.model_dump().items()),
            [card.fingerprint() for card in surrogates] + [w.fingerprint() for w in method.weights],
            self.seed,
            self.decoys.fingerprint if method.uses_decoys else None,
        )
        folder = self.folder / f"{type(method).__name__.lower()}-{key[:12]}"
        targets = {}
        for entry, source in sources.items():
            content = entry.sha256 if source == entry.path else hash_file(source)
            targets[entry] = folder / entry.person / f"{entry.name.stem[:50]}-{content[:12]}.png"
        missing = [(sources[entry], path) for entry, path in targets.items() if not path.exists()]
        if len(missing) < len(targets):
            say(
                f"{label}: {len(targets) - len(missing)} of {len(targets)} photos are already done."
            )
        protector = Protector([method], surrogates, self.decoys, self.seed, every_face=False)
        with progress_bar(f"Protecting with {label}", len(missing)) as advance:
            for outcome in protector.protect_files(missing, advance):
                if outcome.problem:
                    self.problems[outcome.source] = f"{outcome.problem} ({label})"
        return {entry: target for entry, target in targets.items() if target.exists()}
