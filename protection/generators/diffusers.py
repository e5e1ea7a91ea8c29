"""Autoencoders in diffusers' format: any VQModel, and Stable Diffusion's VAE."""

import json
from pathlib import Path
from typing import Any

import torch
from diffusers import AutoencoderKL, VQModel
from scipy.cluster.vq import kmeans2
from torch import Tensor

from protection.errors import UserError
from protection.generators import SAFETENSORS, VAE
from protection.generators.base import Generator
from protection.networks import freeze


def load_model(kind: Any, config: Path, weights: Path) -> Any:
    named = json.loads(config.read_bytes()).get("_class_name")
    if named != kind.__name__:
        raise UserError(
            f"{config} describes a {named}, but this generator needs a {kind.__name__}."
        )
    return kind.from_pretrained(
        weights.parent,
        use_safetensors=weights.name == SAFETENSORS,
        local_files_only=True,
        low_cpu_mem_usage=False,
    )


class Vae(Generator):
    def __init__(self, config: Path, weights: Path) -> None:
        self.model = load_model(AutoencoderKL, config, weights)
        self.spread = 1 / self.model.config.scaling_factor
        freeze(self.model)

    def encode(self, images: Tensor) -> Tensor:
        """The latent is scaled to a deviation near one, which the paper's rate presumes."""
        return self.model.encode(images * 2 - 1).latent_dist.mean / self.spread

    def decode(self, latent: Tensor) -> Tensor:
        return (self.model.decode(latent * self.spread).sample.float() + 1) / 2


class Vqgan(Generator):
    """The latent is continuous. Decoding snaps it to the codebook, and gradients pass straight."""

    def __init__(self, config: Path, weights: Path) -> None:
        self.model: Any = freeze(load_model(VQModel, config, weights))

    def encode(self, images: Tensor) -> Tensor:
        return self.model.encode(images * 2 - 1).latents

    def decode(self, latent: Tensor) -> Tensor:
        return (self.model.decode(latent).sample.float() + 1) / 2


def quantize_vae(latents: Tensor, codes: int, folder: Path) -> None:
    """Save the VAE as a VQModel, with a codebook fitted by k-means to latents from `Vae.encode`."""
    vae = load_model(AutoencoderKL, *(weights.require() for weights in VAE.weights))
    width, scale = vae.config.latent_channels, vae.config.scaling_factor
    points = latents.movedim(1, -1).flatten(0, -2).cpu().double().numpy()
    if len(points) < 2 * codes:
        raise UserError(f"These faces are too few for {codes} codes. Give more, or ask for fewer.")
    codebook = kmeans2(points, codes, iter=20, minit="points", seed=0)[0]
    shared = "down_block_types up_block_types block_out_channels layers_per_block norm_num_groups"
    config = {key: vae.config[key] for key in [*shared.split(), "latent_channels"]}
    model: Any = VQModel(**config, num_vq_embeddings=codes)
    state = vae.state_dict()
    # The VAE's encoder gives means and variances, mixed by quant_conv. Only the means go on.
    mix = state["quant_conv.weight"][:width, :, 0, 0]
    last = "encoder.conv_out"
    state[f"{last}.weight"] = torch.einsum("om,mihw->oihw", mix, state[f"{last}.weight"])
    state[f"{last}.bias"] = mix @ state[f"{last}.bias"] + state["quant_conv.bias"][:width]
    state["quant_conv.weight"] = torch.eye(width)[..., None, None] * scale
    state["quant_conv.bias"] = torch.zeros(width)
    state["post_quant_conv.weight"] = state["post_quant_conv.weight"] / scale
    state["quantize.embedding.weight"] = torch.from_numpy(codebook)
    model.load_state_dict(state)
    model.save_pretrained(folder)
