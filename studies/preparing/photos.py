"""Which photos a study protects, and protecting those that are not done yet."""

from collections.abc import Sequence
from pathlib import Path

from evaluation.machines.photosets import Entry, Problems
from protection.decoys import Decoys
from protection.errors import UserError
from protection.files import hash_values
from protection.progress import progress_bar, say
from protection.protect import Protector
from protection.recognizers import require_cards
from studies.spec import StudySpec


def choose_subjects(spec: StudySpec, usable: Sequence[Entry]) -> list[Entry]:
    """Draw the people by the seed, and take each one's first photos."""
    photos: dict[str, list[Entry]] = {}
    for entry in usable:
        if entry.person:
            photos.setdefault(entry.person, []).append(entry)
    wanted = spec.photos.people or len(photos)
    if wanted > len(photos):
        raise UserError(
            f"photos.people: {wanted} is more than the set has."
            f" The nearest valid value is {len(photos)}."
        )
    # People with one photo come last, since neither recall nor identification can use them.
    drawn = sorted(photos, key=lambda name: (len(photos[name]) < 2, hash_values(spec.seed, name)))
    return [entry for name in drawn[:wanted] for entry in photos[name][: spec.photos.per_person]]


def protect_condition(
    spec: StudySpec,
    name: str,
    subjects: Sequence[Entry],
    decoys: Decoys,
    folder: Path,
    problems: Problems,
) -> dict[Entry, Path]:
    """Give each subject's protected file. Its path names all that decides it, so runs resume."""
    condition = spec.conditions[name]
    method, surrogates = condition.build_method(), require_cards(spec.surrogates(name))
    key = hash_values(
        sorted(condition.settings.items()),
        [card.fingerprint() for card in surrogates] + [w.fingerprint() for w in method.weights],
        (spec.seed, decoys.fingerprint) if surrogates else None,
    )
    folder = folder / f"{condition.method}-{key[:12]}"
    targets = {
        entry: folder / entry.person / f"{entry.name.stem[:100]}-{entry.sha256[:12]}.png"
        for entry in subjects
    }
    missing = [(entry.path, target) for entry, target in targets.items() if not target.exists()]
    if len(missing) < len(targets):
        say(f"{name}: {len(targets) - len(missing)} of {len(targets)} photos are already done.")
    protector = Protector(method, surrogates, decoys, spec.seed, every_face=False)
    with progress_bar(f"Protecting with {name}", len(missing)) as advance:
        for outcome in protector.protect_files(missing, advance):
            if outcome.problem:
                problems[outcome.source] = f"{outcome.problem} ({name})"
    return {entry: target for entry, target in targets.items() if target.exists()}
