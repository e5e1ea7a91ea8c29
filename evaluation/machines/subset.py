"""Drawing the PrivacyGAN paper's kind of photo set (its section 4.1) from a larger one."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from protection.errors import UserError
from protection.files import hash_values

USUAL_DECOYS = 400
PHOTOS_PER_CONFOUNDER = 5  # The paper has at most a fifth as many confounders as photos.

Roles = dict[str, list[PurePosixPath]]


def draw_subset(
    photos: Iterable[PurePosixPath],
    per_person: int,
    people: int | None,
    confounders: int | None,
    decoys: int | None,
    seed: int,
) -> Roles:
    """Nobody has two roles. Counts that are not given take whoever is left."""
    albums: dict[str, list[PurePosixPath]] = {}
    for photo in sorted(photos, key=lambda photo: hash_values(seed, str(photo))):
        if len(photo.parts) > 1:
            albums.setdefault(photo.parts[0], []).append(photo)
    if len(albums) < 2:
        raise UserError("A photo set needs a folder for each person, and at least two people.")
    order = sorted(albums, key=lambda name: hash_values(seed, name))
    able = [name for name in order if len(albums[name]) >= per_person]
    most = max(0, min(len(able), len(order) - (confounders or 0) - (decoys or 0)))
    if (people or 1) > most:
        raise UserError(
            f"Of {len(order)} people, {len(able)} have {per_person} photos or more. Beside the"
            f" confounders and decoys asked for, that allows {most} people."
        )
    chosen = dict.fromkeys(able[: people or most])
    others = [albums[name][0] for name in order if name not in chosen]
    if confounders is None:
        spare = (
            len(others) - decoys
            if decoys is not None
            else max(len(others) // 2, len(others) - USUAL_DECOYS)
        )
        confounders = min(spare, len(chosen) * per_person // PHOTOS_PER_CONFOUNDER)
    return {
        "people": [photo for name in chosen for photo in albums[name][:per_person]],
        "confounders": others[:confounders],
        "decoys": others[confounders:][: USUAL_DECOYS if decoys is None else decoys],
    }
