from pathlib import Path

import onnx
import onnx2torch
from torch import nn


def load_onnx(path: Path) -> nn.Module:
    # Given a path, onnx2torch writes a scratch file beside it.
    return onnx2torch.convert(onnx.load(path))
