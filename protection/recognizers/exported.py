"""Models saved by `torch.export.save`."""

import io
import json
import re
import zipfile
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.export.passes import move_to_device_pass

from protection.device import choose_device
from protection.errors import UserError

PLAIN_PARTS = re.compile(
    r"[^/]+/(archive_format|archive_version|byteorder|\.data/\w+|models/model\.json"
    r"|data/(weights|constants)/(weight_\d+|tensor_\d+|model_(weights|constants)_config\.json))"
)


def drop_pickles(path: Path) -> io.BytesIO:
    """Copy the graph and raw tensors alone, since torch would unpickle the other parts."""
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as plain:
        for name in archive.namelist():
            if name.endswith("/data/sample_inputs/model.pt"):
                plain.writestr(name, b"")
            elif PLAIN_PARTS.fullmatch(name):
                plain.writestr(name, content := archive.read(name))
                tensors = json.loads(content)["config"] if name.endswith("_config.json") else {}
                for tensor in tensors.values():
                    if tensor["use_pickle"] or not tensor["path_name"].startswith(
                        ("weight_", "tensor_")
                    ):
                        raise UserError(f"{path} holds pickled objects, which can run any code.")
    copy.seek(0)
    return copy


class Exported(nn.Module):
    def __init__(self, program: torch.export.ExportedProgram) -> None:
        super().__init__()
        self.graph = move_to_device_pass(program, choose_device()).module()
        [images] = program.graph.find_nodes(op="placeholder")[-1:]
        count = images.meta["val"].shape[0]
        self.fixed = count if isinstance(count, int) else None  # the batch that it was exported for

    def train(self, mode: bool = True) -> Self:
        return self  # The mode was fixed by the export.

    def run(self, images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, enabled=False):  # The graph asserts its types.
            values = self.graph(images.contiguous())
        return values if isinstance(values, Tensor) else values[0]

    def forward(self, images: Tensor) -> Tensor:
        if not self.fixed:
            return self.run(images)
        padded = torch.cat([images, images[:1].expand(-len(images) % self.fixed, -1, -1, -1)])
        parts = [self.run(part).reshape(self.fixed, -1) for part in padded.split(self.fixed)]
        return torch.cat(parts)[: len(images)]


def load_exported(path: Path) -> nn.Module:
    return Exported(torch.export.load(drop_pickles(path)))
