"""The slow part of a launch: protect, attack, measure, and write what raters will see."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evaluation import ORIGINAL
from evaluation.machines.attack import Sightings, embed_originals, embed_versions, tabulate_recall
from evaluation.machines.embedding import Embedder
from evaluation.machines.photosets import Entry
from evaluation.machines.quality import measure_quality
from protection.decoys import Decoys
from protection.device import choose_device
from protection.recognizers import require_cards
from protection.weights import Weights
from studies.models import Measurement, Picture
from studies.preparing.design import Design, design_tasks
from studies.preparing.inputs import Inputs
from studies.preparing.photos import choose_subjects, protect_condition
from studies.preparing.pictures import list_shown, write_pictures
from studies.spec import StudySpec

PACKAGES = ("facestudy", "torch", "numpy", "pillow", "facenet-pytorch", "lpips")


def prepare_study(
    spec: StudySpec, inputs: Inputs, weights: list[Weights], folder: Path
) -> tuple[Design, list[Picture], Measurement]:
    recognizers, level = spec.all_recognizers(), spec.analysis.level
    embedder = Embedder(require_cards(recognizers), inputs.problems, folder / "embeddings")
    originals = embed_originals(embedder, inputs.entries)
    vectors = {entry: seen.vectors for entry, seen in originals.items()}
    subjects = choose_subjects(spec, list(originals))
    # A design that cannot work is refused now, not after hours of protection.
    design_tasks(spec, dict.fromkeys([ORIGINAL, *spec.conditions], subjects), vectors)

    files = protect_all(spec, inputs, subjects, folder / "protected")
    versions = {name: embed_versions(embedder, originals, files[name], name) for name in files}
    files = {name: {entry: files[name][entry] for entry in versions[name]} for name in files}
    tables = tabulate_recall(originals, versions, recognizers, spec.recognizers.held_out, level)
    tables["quality"] = measure_quality(originals, files, level)

    files[ORIGINAL] = {entry: entry.path for entry in subjects}
    design = design_tasks(spec, files, vectors)
    shown = set(list_shown(design, gold=bool(spec.tasks.preference and spec.tasks.preference.gold)))
    pictures = write_pictures(shown, files, {ORIGINAL: originals, **versions}, folder / "shown")
    measurement = Measurement(
        tables=tables,
        provenance=describe_run(inputs, weights, subjects, originals),
        problems={str(path): problem for path, problem in inputs.problems.items()},
        attributes=inputs.attributes,
    )
    return design, pictures, measurement


def protect_all(
    spec: StudySpec, inputs: Inputs, subjects: list[Entry], folder: Path
) -> dict[str, dict[Entry, Path]]:
    decoys = Decoys(inputs.decoys, lambda: {entry.sha256 for entry in inputs.entries})
    files = {}
    for name in spec.conditions:
        if name in inputs.folders:
            made = inputs.folders[name]
            files[name] = {entry: made[entry] for entry in subjects if entry in made}
        else:
            files[name] = protect_condition(spec, name, subjects, decoys, folder, inputs.problems)
    return files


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
        "weights": {Path(each.file).name: each.fingerprint() for each in weights},
    }
