"""Protecting a photo set's photos, except those that an earlier run has done."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evaluation.machines.photosets import Entry, Problems
from protection.decoys import Decoys
from protection.files import hash_file, hash_values
from protection.methods import Method
from protection.progress import Advance, progress_bar, say
from protection.protect import Outcome, Protector
from protection.recognizers.card import Card


def name_recipe(method: Method, surrogates: Sequence[Card], seed: int, decoys: Decoys) -> str:
    key = hash_values(
        method.revision,
        sorted(method.model_dump().items()),
        [card.fingerprint() for card in surrogates] + [w.fingerprint() for w in method.weights],
        seed,
        decoys.fingerprint if method.uses_decoys else None,
    )
    return f"{type(method).__name__.lower()}-{key[:12]}"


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
        folder = self.folder / name_recipe(method, surrogates, self.seed, self.decoys)
        self.restore(folder)
        targets = {}
        for entry, source in sources.items():
            content = entry.sha256 if source == entry.path else hash_file(source)
            targets[entry] = folder / entry.person / f"{entry.name.stem[:50]}-{content[:12]}.png"
        missing = [(sources[entry], path) for entry, path in targets.items() if not path.exists()]
        if len(missing) < len(targets):
            say(
                f"{label}: {len(targets) - len(missing)} of {len(targets)} photos are already done."
            )
        with progress_bar(f"Protecting with {label}", len(missing)) as advance:
            for outcome in self.make(method, surrogates, missing, advance):
                if outcome.problem:
                    self.problems[outcome.source] = f"{outcome.problem} ({label})"
        return {entry: target for entry, target in targets.items() if target.exists()}

    def restore(self, folder: Path) -> None:
        """Bring back what an earlier run made, if it is kept elsewhere."""

    def make(
        self,
        method: Method,
        surrogates: Sequence[Card],
        files: Sequence[tuple[Path, Path]],
        advance: Advance,
    ) -> Iterator[Outcome]:
        protector = Protector([method], surrogates, self.decoys, self.seed, every_face=False)
        return protector.protect_files(files, advance)
