from pathlib import Path

import torch
from facenet_pytorch import InceptionResnetV1
from torch import nn

from protection.networks import fold_batch_norms


def load_facenet(path: Path) -> nn.Module:
    state = torch.load(path, map_location="cpu", weights_only=True)
    network = InceptionResnetV1()
    network.load_state_dict({k: v for k, v in state.items() if not k.startswith("logits.")})
    return fold_batch_norms(network)
