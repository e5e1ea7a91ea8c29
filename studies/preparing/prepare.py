"""The slow part of a launch: protect, attack, measure, and write what raters will see."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evaluation import ORIGINAL
from evaluation.machines.attack import Attack, Attacker, Sightings
from evaluation.machines.embedding import Embedder
from evaluation.machines.photosets import Entry
from evaluation.machines.quality import MEASURES, Scores, score_photos, tabulate_quality
from protection.decoys import Decoys
from protection.device import choose_device
from protection.recognizers import require_cards
from protection.weights import Weights
from studies import storage
from studies.errors import hide_stored
from studies.jobs.batches import SharedWorkshop
from studies.models import Measurement, Picture, Version
from studies.preparing.design import Design, design_tasks, name_photo
from studies.preparing.inputs import Inputs
from studies.preparing.photos import Conditions, choose_subjects
from studies.preparing.pictures import list_shown, write_pictures
from studies.spec import StudySpec

PACKAGES = ("facestudy", "torch", "numpy", "pillow", "facenet-pytorch", "lpips")


def prepare_study(
    spec: StudySpec, inputs: Inputs, weights: list[Weights], folder: Path
) -> tuple[Design, list[Picture], list[Version], Measurement]:
    level = spec.analysis.level
    embedder = Embedder(
        require_cards(spec.all_recognizers()), inputs.problems, folder / "embeddings"
    )
    everyone = Attacker.gather(embedder, inputs.entries, spec.recognizers.held_out, spec.attack)
    sample = (
        spec.calibration.draw_sample(everyone.originals, spec.seed) if spec.calibrated() else []
    )
    attacker = everyone.without({entry.person for entry in sample})
    originals = attacker.originals
    vectors = {entry: seen.vectors for entry, seen in originals.items()}
    subjects = choose_subjects(spec, originals)
    # A design that cannot work is refused now, not after hours of protection.
    design_tasks(spec, dict.fromkeys([ORIGINAL, *spec.conditions], subjects), vectors)

    decoys = Decoys(inputs.decoys, [entry.path for entry in inputs.entries])
    workshop = SharedWorkshop(folder / "protected", decoys, spec.seed, inputs.problems)
    conditions = Conditions(spec, inputs.folders, workshop)
    calibration = [conditions.calibrate(name, everyone, sample) for name in spec.calibrated()]
    attacks = {
        name: attacker.attack(
            name,
            conditions.make(name, subjects),
            subjects,
            each.missing == ORIGINAL,
            spec.find_fed(name),
        )
        for name, each in spec.conditions.items()
    }
    files = {name: attack.files for name, attack in attacks.items()}
    scores = score_photos(originals, files, embedder.cache)
    tables = attacker.tabulate_all(attacks, level) | {
        "quality": tabulate_quality(scores, level),
        "calibration": calibration,
    }

    # An original that stands in for a missing version is never shown to raters as protected.
    files = {
        name: {e: path for e, path in each.items() if path != e.path}
        for name, each in files.items()
    }
    files[ORIGINAL] = {entry: entry.path for entry in subjects}
    design = design_tasks(spec, files, vectors)
    shown = set(list_shown(design, gold=bool(spec.tasks.preference and spec.tasks.preference.gold)))
    sightings = {ORIGINAL: originals} | {name: attack.versions for name, attack in attacks.items()}
    pictures = write_pictures(shown, files, sightings, folder / "shown")
    storage.publish(*{picture.path for picture in pictures})
    measurement = Measurement(
        tables=tables,
        provenance=describe_run(inputs, weights, subjects, originals),
        problems={
            hide_stored(str(path)): hide_stored(why) for path, why in inputs.problems.items()
        },
        attributes=inputs.attributes,
    )
    return design, pictures, list_versions(attacks, scores), measurement


def list_versions(attacks: dict[str, Attack], scores: Scores) -> list[Version]:
    return [
        Version(
            condition=name,
            photo=name_photo(entry),
            person=entry.person,
            file=storage.name_file(path),
            figures=scores[name].get(entry, dict.fromkeys(MEASURES))
            | {"ranks": {who: s.first_found.get(entry) for who, s in attack.searches.items()}},
        )
        for name, attack in attacks.items()
        for entry, path in attack.files.items()
        if path != entry.path
    ]


def describe_run(
    inputs: Inputs, weights: list[Weights], subjects: list[Entry], originals: Sightings
) -> dict[str, Any]:
    return {
        "inputs_sha256": inputs.fingerprint(),
        "people": len({entry.person for entry in subjects}),
        "photos": len(subjects),
        "gallery": len(originals),
        "device": choose_device().type,
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
        "weights": {name_weights(each): each.fingerprint() for each in weights},
    }


def name_weights(weights: Weights) -> str:
    """A card may give a whole path, which is not for publication."""
    file = Path(weights.file)
    return file.name if file.is_absolute() else file.as_posix()
