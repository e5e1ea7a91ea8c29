"""Cards for the models of the optional package frbench. Finding them imports nothing of it."""

import contextlib
import importlib.util
import json
from pathlib import Path
from typing import Any

from protection.errors import UserError
from protection.recognizers.card import Card
from protection.weights import Weights, models_folder

NAMED = {
    "frbench-arcface": "irse-100_arcface_ms1m",
    "frbench-sphereface": "irse-100_sphereface_ms1m",
    "frbench-magface": "irse-100_magface_ms1m",
    "frbench-mobilefacenet": "mobilefacenet_arcface_ms1m",
    "frbench-resnet": "resnetv2-100_arcface_ms1m",
}


def list_files() -> dict[str, Path]:
    """Give the place of each model's weights, by frbench's key, once it has its manifest."""
    folder = models_folder() / "frbench"
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return {
        key: folder / entry["target_name"] / entry["contents"]["weight"]
        for key, entry in manifest.items()
        if not key.startswith("__") and "weight" in entry["contents"]
    }


def keep_to_models_folder() -> contextlib.AbstractContextManager[Any]:
    """Make frbench use our folder, and ask for no updates."""
    import frbench

    return frbench.configure_scoped(cache=str(models_folder() / "frbench"), update_check=False)


class FrbenchWeights(Weights):
    """`source` is frbench's key. It checks each download against the hash in its manifest."""

    def locate(self) -> Path | None:
        path = list_files().get(self.source)
        return path if path and path.is_file() and importlib.util.find_spec("frbench") else None

    def require(self) -> Path:
        if path := self.locate():
            return path
        raise UserError(
            f"The model '{self.model}' is not installed. Run `pip install frbench`, then"
            f" `facestudy models pull {self.model}`."
        )

    def pull(self) -> Path:
        if importlib.util.find_spec("frbench"):
            import frbench

            try:
                with keep_to_models_folder():
                    frbench.get_asset(self.source)
            except frbench.FRBenchError as error:
                raise UserError(f"frbench could not get '{self.model}': {error}") from None
        return self.require()


def make_frbench_card(name: str, key: str, threshold: float | None = None) -> Card:
    return Card(
        name=name,
        weights=FrbenchWeights(name, f"frbench/{key}", key, "", "MIT; its training data's terms"),
        loader="protection.recognizers.frbench:FrbenchModel",
        mean=(0, 0, 0),  # Each model's own settings scale it further.
        deviation=(255, 255, 255),
        threshold=threshold,
    )
