"""Time each method with its defaults, from reading a photo to writing it, beside `privacygan`.

python -m benchmarks.protect PHOTOS
"""

import argparse
import tempfile
import time
from pathlib import Path

from protection.decoys import Decoys
from protection.device import choose_device
from protection.files import find_photos
from protection.methods import METHODS, Method
from protection.protect import Protector
from protection.recognizers import require_cards

BATCHES = {"privacygan": 1, "fawkes": 1, "retouch": 3, "blur": 3, "pixelate": 3}


def time_method(method: Method, photos: list[Path], batches: int, decoys: Decoys) -> float:
    cards = require_cards(["mobilefacenet", "dlib"] * method.uses_surrogates)
    with tempfile.TemporaryDirectory() as out:
        files = [(photo, Path(out) / f"{n}.png") for n, photo in enumerate(photos)]
        warm_up = Protector(method.model_copy(update={"steps": 1}), cards, decoys, every_face=False)
        list(warm_up.protect_files(files[:1]))
        protector = Protector(method, cards, decoys, every_face=False)
        files = files[: batches * protector.batch_size]
        start = time.perf_counter()
        list(protector.protect_files(files))
        return (time.perf_counter() - start) / len(files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    folder = parser.parse_args().photos
    photos, decoys = [folder / name for name in find_photos(folder)], Decoys(None, set)
    print(f"| Method | Seconds a photo ({choose_device()}) | Times as fast as privacygan |")
    print("|---|---:|---:|")
    seconds = {}
    for name, batches in BATCHES.items():
        seconds[name] = time_method(METHODS.get(name)(), photos, batches, decoys)
        print(f"| `{name}` | {seconds[name]:.2f} | {seconds['privacygan'] / seconds[name]:.0f} |")


if __name__ == "__main__":
    main()
