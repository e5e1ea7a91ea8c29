import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from benchmarks.partialface import transform_plainly
from protection.engine.costs import Ssim
from protection.errors import UserError
from protection.methods.partialface import PartialFace
from protection.partialface import fitting
from protection.partialface.client import Client
from protection.partialface.faces import read_faces
from protection.partialface.keys import Key
from protection.partialface.least_squares import guess_ranks, recover_faces
from protection.partialface.models import attack_channels
from protection.partialface.training import ArcFace, Trainer
from protection.partialface.transform import COSINES, show_channels, take_channels
from protection.progress import watch_progress
from protection.recognizers import DLIB
from tests.tools import copy_people, facestudy, orl


@pytest.fixture(scope="module")
def faces():
    return read_faces([(orl(p, n), str(p)) for p in range(1, 7) for n in (1, 2)], {})


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("FACESTUDY_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


def test_the_transform_equals_enlarging_and_a_block_dct(faces):
    noise = torch.rand(1, 3, 112, 112, generator=torch.Generator().manual_seed(0)) * 255
    images, every = torch.cat([faces.take([0]), noise]), torch.arange(64)[None]
    plain = transform_plainly(images.double())
    assert (take_channels(images, every) - plain).abs().max() < 1e-3
    rank = torch.tensor([[56, 7, 29], [4, 63, 8]])
    wanted = torch.stack([plain[n][:, rank[n]] for n in (0, 1)])
    assert (take_channels(images, rank) - wanted).abs().max() < 1e-3


def test_channels_show_their_inverse_dct(faces):
    rank = torch.tensor([[7, 12, 40]])
    channels = take_channels(faces.take([0]), rank)
    spectrum = np.zeros(64)
    spectrum[rank[0]] = channels[0, 0, :, 0, 111]
    block = COSINES.T @ spectrum.reshape(8, 8) @ COSINES
    assert show_channels(channels, rank)[0, 0, 0, 111] == pytest.approx(block[0, 7], rel=1e-3)


@given(st.integers(0, 40), st.integers(1, 12), st.integers(1, 6), st.integers(0, 99))
def test_a_key_deals_the_kept_channels_into_distinct_ranks(sigma, m, n, secret):
    assume((64 - sigma) // m >= 3)
    key = Key(sigma=sigma, m=m, n=n, secret=secret)
    subsets, ranks = key.list_subsets(), key.list_ranks()
    dealt = [channel for subset in subsets for channel in subset]
    assert len(dealt) == len(set(dealt)) == m * ((64 - sigma) // m)
    assert len(set(ranks)) == m * n
    assert [tuple(sorted(rank)) for rank in ranks] == [s for s in subsets for _ in range(n)]


def test_the_default_key_is_the_papers_and_never_changes():
    subsets = Key().list_subsets()
    kept = {channel for channel in range(64) if sum(divmod(channel, 8)) > 3}
    assert {channel for subset in subsets for channel in subset} == kept
    assert subsets[0] == (27, 29, 42, 43, 44, 48, 50, 51, 56)
    assert Key(secret=1).list_subsets() != subsets
    assert Key(scheme="vanilla", subset=2).list_ranks() == [subsets[1]]
    widths = [len(Key(scheme=s).list_ranks()[0]) for s in ("ppfr-fd", "dctdp", "duetface")]
    assert widths == [36, 63, 54]


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ({"m": 6, "s": 10}, "s: is too large"),
        ({"pruned": "0, 1"}, "has 2 channels, but sigma is 10"),
        ({"m": 27, "n": 3}, "n: is more than the orders"),
        ({"attack": "../x"}, "attack: should be least-squares"),
        ({"scheme": "ppfr-fd", "attack": "Least Squares"}, "has no candidates"),
    ],
)
def test_settings_that_cannot_work_are_named(typed, problem):
    with pytest.raises(UserError, match=problem):
        PartialFace.parse(typed, "test")


def test_energy_prunes_the_strongest_channels(tmp_path):
    ran = facestudy("partialface", "key", "--energy", copy_people(tmp_path, 2, 2))
    sent = {int(word) for word in ran.out.split()}
    assert (len(ran.out.splitlines()), len(sent), sent & {0, 1, 8, 9}) == (36, 54, set())
    assert "of the energy" in ran.err


def test_draws_cover_the_ranks_and_do_not_depend_on_the_batch():
    images = torch.rand(200, 3, 112, 112, generator=torch.Generator().manual_seed(0)) * 255
    client = Client(Key())
    draws = client.draw(images)
    assert len(set((draws % 36).tolist())) > 33
    assert client.draw(images[7:8]) == draws[7]


def test_dctdp_adds_laplace_noise_of_its_budget(faces):
    client, draws = Client(Key(scheme="dctdp", epsilon=2)), torch.tensor([5])
    noise = client.send(faces.take([0]), draws) - take_channels(faces.take([0]), client.ranks)
    assert (noise.abs().mean(), noise.var()) == pytest.approx((0.5, 0.5), rel=0.01)


def test_least_squares_finds_every_draw_and_recovers_the_face(faces):
    key, draws = Key(), torch.arange(36)
    client, images = Client(key), faces.take(np.arange(36) % 12)
    channels = client.send(images, draws)
    assert guess_ranks(channels, key) == key.list_ranks()
    recovered = recover_faces(channels[::6], key) / 255
    assert Ssim(images[::6] / 255)(recovered).mean() > 0.7
    assert (recovered[:, 0] - recovered[:, 2]).abs().max() < 0.01  # The photos are gray.


def test_arcface_adds_its_margin_to_the_right_angle():
    head = ArcFace(2, 2)
    head.centers.data = torch.eye(2)
    loss = head(torch.tensor([[np.cos(0.6), np.sin(0.6)]]).float(), torch.tensor([0]))
    assert loss.item() == pytest.approx(np.logaddexp(0, 64 * (np.sin(0.6) - np.cos(1.1))), rel=1e-4)


def test_an_interrupted_training_resumes_to_the_same_weights(faces, models, monkeypatch, capsys):
    def interrupt(label, done, total, left):
        if done == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "SAVE_EVERY_S", 0)
    trainer = Trainer(faces, Key(), steps=6, batch=4)
    trainer.train_recognizer("adapter", "arcface", DLIB, models / "whole")
    with pytest.raises(KeyboardInterrupt), watch_progress(interrupt):
        trainer.train_recognizer("adapter", "arcface", DLIB, models / "resumed")
    trainer.train_recognizer("adapter", "arcface", DLIB, models / "resumed")
    assert "Resuming at step 3 of 6" in capsys.readouterr().err
    assert (models / "resumed").read_bytes() == (models / "whole").read_bytes()
    assert sorted(path.name for path in models.iterdir()) == ["resumed", "whole"]


@pytest.mark.parametrize("kind", ["white-box", "enhanced"])
def test_an_attacker_learns_from_its_faces(faces, models, kind):
    key, images, scores = Key(m=2, n=2, s=4), faces.take(slice(4)), []
    channels = Client(key).send(images, torch.arange(4))
    for steps in 1, 50:
        Trainer(faces, key, steps, batch=4).train_attacker(
            kind, None, models / f"a{steps}.safetensors"
        )
        scores.append(Ssim(images / 255)(attack_channels(channels, key, f"a{steps}") / 255).mean())
    assert scores[1] > scores[0] + 0.05


def test_the_face_is_replaced_and_the_rest_is_not(tmp_path):
    photo = Image.new("L", (300, 300), 60)
    photo.paste(Image.open(orl(1)), (104, 94))
    photo.save(tmp_path / "a.png")
    options = "--method", "partialface", "--no-check"
    ran = facestudy("protect", tmp_path / "a.png", "--out", tmp_path / "out", *options)
    pixels = np.array(Image.open(tmp_path / "out/a.png"))
    assert set(np.unique(pixels[130:185, 125:175])) <= {127, 128, 129}
    assert (pixels[:40] == 60).all()
    assert "not safe from someone who has its key" in ran.err


def test_a_model_is_not_overwritten_or_used_with_another_key(models, tmp_path):
    photos, quick = copy_people(tmp_path / "people", 2, 2), ("--steps", 1, "--batch", 2)
    train = "partialface", "train", photos, "--network", "ir18", "--loss", "arcface", *quick
    assert facestudy(*train).status == 0
    assert "is trained already" in facestudy(*train).err
    assert "name of something else" in facestudy(*train, "--name", "dlib", "--replace").err
    attack = "partialface", "attack", "inversion", photos, *quick
    assert "another key, with m = 6" in facestudy(*attack, "--set", "m=3").err
    protect = "protect", orl(1), "--out", tmp_path, "--method", "partialface", "--set"
    assert "partialface attack inversion PHOTOS" in facestudy(*protect, "attack=inversion").err
    assert facestudy(*attack).status == 0
    assert facestudy(*protect, "attack=inversion").status == 0
    assert "is not an attacker" in facestudy(*protect, "attack=partialface").err


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_the_transform_on_a_gpu_equals_the_cpus(faces):
    images, every = faces.take([0]), torch.arange(64)[None]
    on_gpu = take_channels(images.cuda(), every.cuda()).cpu()
    assert (on_gpu - take_channels(images.cpu(), every)).abs().max() < 1e-3
