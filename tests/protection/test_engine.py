import warnings

import lpips
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from skimage.metrics import structural_similarity

from protection import alignment, engine
from protection.detection import find_subject
from protection.engine import Lpips
from protection.engine.costs import Ssim
from protection.engine.loop import render
from protection.photos import read_photo
from protection.weights import LPIPS_BACKBONE
from tests.protection.faces import DECOYS, crop
from tests.tools import orl


def test_a_pasted_edit_looks_as_it_did_in_the_loop():
    pixels = read_photo(orl(1)).pixels.resize((460, 560))
    landmarks = find_subject(pixels).landmarks
    face = alignment.align_face(pixels, landmarks)
    original = face.crop[None]
    batch = engine.Batch(original, face.inside[None], face.landmarks[None], [], [], DECOYS, print)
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
    assert Lpips(first, quick=True)(second).item() == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(engine.Adam, torch.optim.Adam), (engine.Adadelta, torch.optim.Adadelta)]
)
def test_optimizers_take_torchs_steps(ours, theirs):
    first, second = torch.ones(5), torch.ones(5)
    optimizer, reference = ours(), theirs([second], 0.1)
    optimizer.start(first)
    for step, gradient in enumerate(torch.randn(8, 5, generator=torch.Generator().manual_seed(0))):
        first -= 0.1 * optimizer.direct(gradient, torch.tensor([step]))
        second.grad = gradient
        reference.step()
    assert (first - 1).tolist() == pytest.approx((second - 1).tolist(), rel=1e-3, abs=1e-6)
