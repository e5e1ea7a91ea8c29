"""Users' own recognizers: a card of a few lines, saved as NAME.toml in the models folder."""

import functools
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from protection.errors import UserError
from protection.recognizers.card import Card
from protection.recognizers.frbench_cards import make_frbench_card
from protection.registry import Registry
from protection.schema import BadKey, Section
from protection.weights import OwnWeights, Weights, models_folder

MAX_BYTES = 100_000
LOADERS = {
    ".onnx": "protection.recognizers.onnx:load_onnx",
    ".pt2": "protection.recognizers.exported:load_exported",
    ".safetensors": "protection.partialface.models:read_recognizer",
}


def repeat(count: int) -> BeforeValidator:
    """Take one number for all."""
    return BeforeValidator(lambda typed: typed if isinstance(typed, list) else [typed] * count)


Side = Annotated[int, Field(ge=16, le=1024)]
Deviation = Annotated[float, Field(gt=0)]


class OwnCard(Section):
    file: str | None = None
    frbench: str | None = Field(None, pattern=r"^[\w.-]+_[\w.-]+_[\w.-]+$")
    size: Annotated[tuple[Side, Side], repeat(2)] = (112, 112)
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: Annotated[tuple[float, float, float], repeat(3)] = (127.5, 127.5, 127.5)
    deviation: Annotated[tuple[Deviation, Deviation, Deviation], repeat(3)] = (128, 128, 128)
    box: tuple[float, float, Deviation, Deviation] | None = None
    threshold: float | None = Field(None, gt=0, lt=1)
    url: str | None = Field(None, pattern=r"^https?://")
    sha256: str = Field("", pattern=r"^([0-9a-fA-F]{64})?$")
    license: str = "your own"

    @model_validator(mode="after")
    def check_source(self) -> Self:
        if bool(self.file) == bool(self.frbench):
            raise BadKey(
                "file", "Give either `file`, the model's file, or `frbench`, its name there."
            )
        if self.file and Path(self.file).suffix.lower() not in LOADERS:
            raise BadKey(
                "file", "should be an .onnx file, a .pt2 file from torch.export, or PartialFace's."
            )
        if self.url and not self.sha256:
            raise BadKey("sha256", "is missing. Every download is checked by its hash.")
        if self.mean != (0, 0, 0) and max(self.mean) <= 1 and max(self.deviation) <= 1:
            raise BadKey("mean", "is for pixels from 0 to 255. Multiply it and `deviation` by 255.")
        return self

    def build(self, name: str) -> Card:
        if not self.file:
            return make_frbench_card(name, self.frbench or "", self.threshold)
        kind, file = Weights if self.url else OwnWeights, str(Path(self.file).expanduser())
        width = 112 * self.size[1] / self.size[0]  # The usual 112 px frame, cut to this shape
        raw = (
            Path(file).suffix.lower() == ".safetensors"
        )  # A PartialFace client takes plain pixels.
        return Card(
            name=name,
            weights=kind(name, file, self.url or "its file", self.sha256.lower(), self.license),
            loader=LOADERS[Path(file).suffix.lower()],
            size=self.size,
            box=self.box or (64 - width / 2, 6, width, 112),
            mean=(0, 0, 0) if raw else self.mean,
            deviation=(1, 1, 1) if raw else self.deviation,
            bgr=self.channels == "bgr",
            threshold=self.threshold,
        )


@functools.lru_cache(256)
def read_card(path: Path, modified: int) -> Card:
    """`modified` is there to key the cache, so that an edited card is read again."""
    if not re.fullmatch(r"[\w.-]+", path.stem):
        raise UserError(f"{path}: name a card with letters, digits, periods and hyphens only.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than a card may be ({MAX_BYTES:,} bytes).")
    try:
        typed: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    return OwnCard.parse(typed, str(path)).build(path.stem.lower())


class Recognizers(Registry[Card]):
    """A card with a mistake stops only the work that names it."""

    def list_files(self) -> dict[str, Path]:
        files = sorted(models_folder().glob("[!.]*.[tT][oO][mM][lL]"))
        return {path.stem.lower(): path for path in files}

    @property
    def parts(self) -> dict[str, Card]:
        cards = super().parts
        for name in self.list_files():
            try:
                cards[name] = self.get(name)
            except UserError:
                continue
        return cards

    def get(self, name: str) -> Card:
        key = name.strip().lower()
        path = self.list_files().get(key)
        if path and key in super().parts:
            raise UserError(f"{path} has the name of another recognizer. Rename it.")
        return read_card(path, path.stat().st_mtime_ns) if path else super().get(name)
