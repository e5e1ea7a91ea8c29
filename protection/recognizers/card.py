from dataclasses import dataclass

from protection.files import hash_values
from protection.weights import Weights


@dataclass(frozen=True)
class Card:
    """All that is needed to run a recognizer on a face crop."""

    name: str
    weights: Weights
    loader: str = "protection.recognizers.onnx:load_onnx"  # takes a path, gives a torch module
    size: tuple[int, int] = (112, 112)  # the input's height and width
    box: tuple[float, float, float, float] = (8, 6, 112, 112)  # x, y, width, height in the crop
    mean: tuple[float, float, float] = (127.5, 127.5, 127.5)  # of RGB from 0 to 255
    deviation: tuple[float, float, float] = (128, 128, 128)
    bgr: bool = False
    threshold: float | None = None  # the cosine that one pair of strangers in 1,000 passes

    def fingerprint(self) -> str:
        """Identify all that decides this recognizer's embeddings."""
        inputs = self.size, self.box, self.mean, self.deviation, self.bgr
        return hash_values(self.weights.fingerprint(), inputs)
