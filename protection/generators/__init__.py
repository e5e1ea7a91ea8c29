"""The generators that PrivacyGAN draws with. Their cards import no torch."""

from dataclasses import dataclass, replace

from protection.registry import Registry
from protection.weights import HubWeights, OwnWeights, Weights, models_folder

TAESD = (
    "https://raw.githubusercontent.com/madebyollin/taesd/5cccb12dc72074a4be35680c3b108548a7c69978"
)
TINY_ENCODER = Weights(
    "tiny",
    "taef2_encoder.pth",
    f"{TAESD}/taef2_encoder.pth",
    "10a4e1021e89d7551eaf161352da8dbd0b1aa83872ae28b150c1df1ce2f147b6",
    "MIT",
)
TINY_DECODER = Weights(
    "tiny",
    "taef2_decoder.pth",
    f"{TAESD}/taef2_decoder.pth",
    "0a44a31e1ae59eb9dbf9359d24942fd3ef5928162c1800d97a28c61d51be0ab5",
    "MIT",
)
CONFIG = "config.json"
SAFETENSORS, TORCH_FILE = "diffusion_pytorch_model.safetensors", "diffusion_pytorch_model.bin"


@dataclass(frozen=True)
class GeneratorCard:
    loader: str  # takes the paths of the weights, and gives a Generator
    weights: tuple[Weights, ...]
    megabytes: int  # of GPU memory for each face at 128 px

    def choose(self, checkpoint: str | None) -> "GeneratorCard":
        """Take a file, or a diffusers model's folder, of the models folder instead."""
        if checkpoint is None:
            return self
        folder = models_folder() / checkpoint
        files = [checkpoint]
        if self.weights[0].file.endswith(CONFIG):
            files = [f"{checkpoint}/{CONFIG}", f"{checkpoint}/{SAFETENSORS}"]
            if (folder / TORCH_FILE).exists() and not (folder / SAFETENSORS).exists():
                files[1] = f"{checkpoint}/{TORCH_FILE}"
        own = (OwnWeights(checkpoint, file, "its file", "", "your own") for file in files)
        return replace(self, weights=tuple(own))


def on_hub(name: str, repository: str, terms: str, files: dict[str, str]) -> tuple[Weights, ...]:
    return tuple(
        HubWeights(name, f"{name}/{file.rpartition('/')[2]}", repository, sha256, terms, file)
        for file, sha256 in files.items()
    )


TINY = GeneratorCard(
    "protection.generators.tiny:TinyAutoencoder", (TINY_ENCODER, TINY_DECODER), 200
)
VAE = GeneratorCard(
    "protection.generators.diffusers:Vae",
    on_hub(
        "vae",
        "stabilityai/sd-vae-ft-mse",
        "MIT",
        {
            CONFIG: "92d3dfb746fca211a2c9e019e285f8597412211728dce3c5bcf4eda0f2d62e7e",
            SAFETENSORS: "a1d993488569e928462932c8c38a0760b874d166399b14414135bd9c42df5815",
        },
    ),
    600,
)
VQGAN = GeneratorCard(
    "protection.generators.diffusers:Vqgan",
    on_hub(
        "vqgan",
        "CompVis/ldm-celebahq-256",
        "see its page; trained on CelebA-HQ",
        {f"vqvae/{CONFIG}": "", f"vqvae/{TORCH_FILE}": ""},
    ),
    600,
)
STYLEGAN = GeneratorCard(
    "protection.generators.stylegan:StyleGan",
    (
        OwnWeights(
            "stylegan",
            "stylegan2-ffhq-config-f.pt",
            "StyleGAN2's FFHQ checkpoint, as converted for PyTorch,",
            "",
            "non-commercial",
        ),
    ),
    2500,
)

GENERATORS = Registry("generator", {"tiny": TINY, "vae": VAE, "vqgan": VQGAN, "stylegan": STYLEGAN})
