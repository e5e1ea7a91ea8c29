from pathlib import Path

import torch
from facenet_pytorch import InceptionResnetV1
from torch import nn

from protection.networks import fold_batch_norms


def load_facenet(path: Path) -> nn.Module:
    state = torch.load(path, map_location="cpu", weights_only=True)
    with torch.device("meta"):  # No time goes into weights that are about to be replaced.
        network = InceptionResnetV1()
    state = {key: values for key, values in state.items() if not key.startswith("logits.")}
    network.load_state_dict(state, assign=True)
    return fold_batch_norms(network)
