import warnings

import lpips
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from skimage.metrics import structural_similarity

from protection import alignment, device, engine
from protection.decoys import Decoys
from protection.detection import find_subject
from protection.engine.costs import Lpips, Ssim
from protection.engine.loop import render
from protection.errors import UserError
from protection.files import hash_file
from protection.methods import METHODS
from protection.photos import read_photo
from protection.protect import Protector
from protection.recognizers import DLIB, runner
from protection.shipped import SHIPPED_PHOTOS
from protection.weights import LPIPS_BACKBONE, TINY_DECODER, TINY_ENCODER
from tests.tools import need_weights, orl

DECOYS = Decoys(None, lambda: {hash_file(orl(1)), hash_file(orl(2))})
RECIPES = {
    "retouch": ("retouch", {}),
    "fawkes": ("fawkes", {"mode": "mid", "steps": 30}),
    "fawkes targeted": ("fawkes", {"mode": "mid", "steps": 30, "targeted": True}),
    "privacygan": ("privacygan", {"k": 1, "steps": 6, "rate": 0.05}),
    "blur": ("blur", {}),
    "pixelate": ("pixelate", {}),
}


def crop(path, like=None):
    landmarks = find_subject(read_photo(like or path).pixels).landmarks
    return alignment.cut_crop(read_photo(path).pixels, landmarks)[None].to(device.choose_device())


def protect(folder, name, settings, people):
    method = METHODS.get(name)(**settings)
    files = [(orl(person), folder / f"{person}.png") for person in people]
    return [each.target for each in Protector(method, [DLIB], DECOYS).protect_files(files)]


@pytest.mark.parametrize(("name", "settings"), RECIPES.values(), ids=RECIPES)
def test_each_method_moves_the_saved_face_further_than_another_photo_does(tmp_path, name, settings):
    need_weights(*(each for each in METHODS.get(name).weights if each is not LPIPS_BACKBONE))
    [saved] = protect(tmp_path, name, settings, [1])
    original, protected = crop(orl(1)), crop(saved, like=orl(1))
    vectors = runner.load_recognizer(DLIB).embed(torch.cat([original, protected, crop(orl(1, 3))]))
    assert vectors[0] @ vectors[1] < vectors[0] @ vectors[2]
    if METHODS.get(name).uses_surrogates:
        assert Ssim(original)(protected) > 0.85


def test_fawkes_keeps_to_its_limits(tmp_path):
    [saved] = protect(tmp_path, "fawkes", {"mode": "low"}, [1])
    before, after = (np.asarray(read_photo(path).pixels, int) for path in (orl(1), saved))
    assert np.abs(after - before).max() <= 15
    assert 0.002 < engine.Dssim(crop(orl(1)))(crop(saved, like=orl(1))) < 0.006


def test_a_photos_result_does_not_depend_on_its_batch(tmp_path):
    alone = protect(tmp_path / "alone", "retouch", {"steps": 6}, [2])[-1]
    among = protect(tmp_path / "among", "retouch", {"steps": 6}, [3, 1, 2])[-1]
    first, second = (np.asarray(read_photo(path).pixels, int) for path in (alone, among))
    assert np.abs(first - second).mean() < 0.05


def test_a_pasted_edit_looks_as_it_did_in_the_loop():
    pixels = read_photo(orl(1)).pixels.resize((460, 560))
    landmarks = find_subject(pixels).landmarks
    inside = alignment.mark_inside(pixels.size, landmarks)[None]
    original = alignment.cut_crop(pixels, landmarks)[None]
    batch = engine.Batch(original, inside, [], [], DECOYS, print)
    flow = torch.tensor([0.04, -0.02]).view(1, 2, 1, 1) * batch.window
    edit = alignment.Edit(flow, gain=-0.2 * batch.window.expand(1, 3, -1, -1))
    assert alignment.paste_edit(pixels, landmarks, edit)
    pasted = alignment.cut_crop(pixels, landmarks)
    center = (..., slice(40, 100), slice(40, 90))
    assert (pasted - render(batch, edit))[center].abs().mean() < 0.006
    assert (pasted - original)[center].abs().mean() > 0.05


@given(st.floats(0.3, 20), st.floats(-1, 1), st.floats(-500, 500))
def test_alignment_recovers_any_similarity(scale, angle, shift):
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    matrix = np.array([[cos, -sin, shift], [sin, cos, 7], [0, 0, 1]])
    landmarks = (alignment.TEMPLATE + 0.5) @ matrix[:2, :2].T + matrix[:2, 2] - 0.5
    assert alignment.fit_alignment(landmarks) == pytest.approx(matrix, abs=1e-6)


def test_ssim_is_scikit_images():
    first, second = crop(orl(1)), crop(orl(1, 2))
    expected = structural_similarity(
        first[0].cpu().numpy(), second[0].cpu().numpy(),
        channel_axis=0, gaussian_weights=True, data_range=1,
    )  # fmt: skip
    assert Ssim(first)(second).item() == pytest.approx(expected, abs=1e-4)


def test_lpips_is_the_reference_one():
    with warnings.catch_warnings(action="ignore"):
        reference = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
    weights = load_file(LPIPS_BACKBONE.require())
    keys = reference.net.state_dict()
    reference.net.load_state_dict({key: weights[f"features.{key[7:]}"] for key in keys})
    first, second = crop(orl(1)), crop(orl(1, 2))
    expected = reference(first.cpu(), second.cpu(), normalize=True).item()
    assert Lpips(first)(second).item() == pytest.approx(expected, rel=1e-3)


def test_the_tiny_autoencoder_gives_a_face_back():
    need_weights(TINY_ENCODER, TINY_DECODER)
    face, tiny = crop(orl(1)), engine.load_tiny()
    assert Ssim(face)(tiny.decode(tiny.encode(face)).clamp(0, 1)) > 0.85


def test_decoys_are_never_people_of_the_experiment():
    assert {"s01", "s02"} & DECOYS.strangers == set()
    assert len(DECOYS.embed_strangers(runner.load_recognizer(DLIB))) == 38
    everyone = Decoys(None, lambda: {hash_file(path) for path in SHIPPED_PHOTOS.glob("*/03.png")})
    with pytest.raises(UserError, match="--decoys"):
        everyone.embed_strangers(runner.load_recognizer(DLIB))


@pytest.mark.parametrize("name", ["retouch", "fawkes", "blur", "pixelate"])
def test_the_loop_assumes_no_cpu_and_never_waits_for_a_value(name, monkeypatch):
    """Meta tensors hold no values and mix with no others, so either fault raises."""
    meta = torch.device("meta")
    for module in device, runner:
        monkeypatch.setattr(module, "choose_device", lambda: meta)
    decoys = Decoys(None, set)
    decoys.embeddings["dlib"] = torch.zeros(40, 128, device=meta)
    crops = torch.zeros(2, 3, 128, 128, device=meta)
    generators, surrogates = [torch.Generator(), torch.Generator()], [runner.Recognizer(DLIB)]
    batch = engine.Batch(crops, crops[:, :1], generators, surrogates, decoys, float)
    method = METHODS.get(name)
    edit = method(**{"steps": 4} if method.uses_surrogates else {}).edit(batch)
    assert {field.device for field in vars(edit).values() if field is not None} == {meta}


@pytest.mark.gpu
@pytest.mark.skipif(device.choose_device().type == "cpu", reason="needs a GPU")
def test_a_gpu_is_used_and_agrees_with_the_cpu():
    face = crop(orl(1))
    assert face.device.type != "cpu"
    assert Ssim(face)(face.flip(-1)).item() == pytest.approx(
        Ssim(face.cpu())(face.cpu().flip(-1)).item(), abs=1e-2
    )
