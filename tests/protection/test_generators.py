import json
import zlib

import numpy as np
import pytest
import torch
from diffusers import VQModel

from protection.alignment import TEMPLATE
from protection.device import choose_device
from protection.engine.costs import Ssim
from protection.generators import TINY, VAE, VQGAN
from protection.generators.base import load_generator
from protection.generators.stylegan import FFHQ_LANDMARKS, Network
from protection.methods import PrivacyGan
from tests.protection.faces import crop, join, make_batch
from tests.tools import copy_people, facestudy, need_weights, orl, shared


def protect(tmp_path, method, *settings):
    options = [word for setting in settings for word in ("--set", setting)]
    return facestudy(
        "protect", orl(1), "--out", tmp_path / "out", "--method", method, "--against", "dlib",
        "--no-check", *options,
    )  # fmt: skip


@pytest.fixture(scope="module")
def check_state():
    """Weights that follow from their names, for which the usual PyTorch port's output is known."""
    state = {}
    for key, shape in json.loads(shared("models/stylegan2-check-shapes.json").read_text()).items():
        values = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(shape)
        values = values.astype("f4") * (100 if key.startswith("style") and "weight" in key else 1)
        if key.endswith("kernel"):
            values = np.outer([1, 3, 3, 1], [1, 3, 3, 1]).astype("f4") / 16
        state[key] = torch.from_numpy(values)
    return state


def test_stylegan_matches_the_usual_port(check_state):
    expected, network = np.load(shared("models/stylegan2-check.npz")), Network(check_state)
    w = network.map(torch.from_numpy(expected["z"]).to(choose_device()))
    image = network.synthesize(w[:, None].expand(-1, network.styles, -1))
    assert w.cpu().numpy() == pytest.approx(expected["w"], abs=1e-3)
    assert image.cpu().numpy() == pytest.approx(expected["image"], abs=1e-3)


def test_stylegan_loads_the_usual_checkpoint_and_optimizes_each_layers_style(
    check_state, empty, tmp_path
):
    assert "stylegan2-ffhq-config-f.pt" in protect(tmp_path, "StyleGAN").err
    state = {
        key: values / (20 if "to_rgb" in key and "kernel" not in key else 1)
        for key, values in check_state.items()
    }
    torch.save(
        {"g_ema": state, "latent_avg": torch.zeros(512)}, empty / "stylegan2-ffhq-config-f.pt"
    )
    generator = load_generator(PrivacyGan(generator="stylegan").card)
    latent = generator.encode(crop(orl(1))).requires_grad_()
    generator.decode(latent).sum().backward()
    assert latent.shape == (1, 8, 512)
    assert latent.grad.abs().sum(dim=2).all()
    eye = generator.grid[0, round(TEMPLATE[0, 1]), round(TEMPLATE[0, 0])]
    assert ((eye + 1) / 2).tolist() == pytest.approx(FFHQ_LANDMARKS[0], abs=0.015)
    assert protect(tmp_path, "StyleGAN_0.02_2", "start=random").status == 0


def test_the_tiny_autoencoder_gives_a_face_back():
    need_weights(*TINY.weights)
    face, tiny = crop(orl(1)), load_generator(TINY)
    assert Ssim(face)(tiny.decode(tiny.encode(face)).clamp(0, 1)) > 0.85


def test_a_vqgan_built_from_the_real_vae_gives_a_face_back_through_its_codebook(empty, tmp_path):
    photos = copy_people(tmp_path / "people", 3, 1)
    assert facestudy("models", "quantize", photos, "--codes", 256).status == 0
    face, vae, vqgan = (
        crop(orl(1)),
        load_generator(VAE),
        load_generator(VQGAN.choose("sd-vae-kmeans")),
    )
    latent = vqgan.encode(face)
    assert torch.allclose(latent, vae.encode(face), atol=1e-3)
    images = vqgan.decode(latent.requires_grad_())
    assert (images - face).square().mean() < 10**-2.1
    assert len(vqgan.model.quantize(latent)[0].round(decimals=3).unique()) <= 4 * 256
    images.mean().backward()
    assert latent.grad.abs().min() > 0


@pytest.mark.parametrize("safe", [True, False])
def test_any_vqmodel_in_the_models_folder_serves_at_any_size(empty, safe):
    torch.manual_seed(0)
    shape = {"block_out_channels": (8,) * 3, "norm_num_groups": 4, "mid_block_add_attention": False}
    blocks = {
        "down_block_types": ("DownEncoderBlock2D",) * 3,
        "up_block_types": ("UpDecoderBlock2D",) * 3,
    }
    VQModel(**shape, **blocks).save_pretrained(empty / "mine", safe_serialization=safe)
    settings = {"generator": "vqgan", "checkpoint": "mine", "size": 64}
    one, two = (join(PrivacyGan(**settings, steps=n).edit(make_batch(1))) for n in (1, 2))
    assert one.shape == (1, 3, 128, 128)
    assert not torch.equal(one, two)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["generator=vq-gan"], "Did you mean 'vqgan'?"),
        (["generator=vqgan", "checkpoint=../mine"], "in the models folder"),
        (["generator=vqgan", "checkpoint=other"], "other/config.json"),
        (["generator=vqgan", "checkpoint=mine"], "describes a UNet2DModel"),
        (["generator=stylegan", "checkpoint=junk.pt"], "does not load as a StyleGan"),
    ],
)
def test_a_wrong_generator_is_named(empty, tmp_path, settings, message):
    (empty / "mine").mkdir()
    (empty / "mine/config.json").write_text('{"_class_name": "UNet2DModel"}')
    (empty / "mine/diffusion_pytorch_model.bin").touch()
    (empty / "junk.pt").write_text("junk")
    ran = protect(tmp_path, "privacygan", *settings)
    assert (ran.status, message in ran.err) == (1, True), ran.err
