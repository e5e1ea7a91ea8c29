"""What makes the engine fast must not change what it computes, or assume a CPU."""

import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.fx.experimental.proxy_tensor import make_fx

from protection import device, engine, workers
from protection.convolution import FrozenConvolution
from protection.decoys import SHIPPED
from protection.engine import loop
from protection.errors import UserError
from protection.methods import METHODS, Blur
from protection.networks import fold_batch_norms
from protection.protect import Protector
from protection.recognizers import DLIB, MOBILEFACENET
from protection.recognizers.runner import load_recognizer
from protection.weights import LPIPS_BACKBONE
from tests.protection.faces import DECOYS, join, levels, make_batch, protect
from tests.tools import need_weights, orl

OPTIMIZING = {"retouch": 9, "fawkes": 5, "lowkey": 4, "privacygan": 4}


def build(name):
    method = METHODS.get(name)(**{"steps": OPTIMIZING[name]} if name in OPTIMIZING else {})
    need_weights(*(each for each in method.weights if each is not LPIPS_BACKBONE))
    return method


@given(
    st.integers(1, 7), st.integers(1, 3), st.integers(0, 3), st.sampled_from([1, 2, 4]),
    st.integers(7, 12), st.booleans(),
)  # fmt: skip
def test_a_frozen_convolution_gives_torchs_values_and_gradients(
    kernel, stride, padding, groups, size, wide
):
    torch.manual_seed(0)
    layer = nn.Conv2d(4, 4 + 4 * wide, kernel, stride, min(padding, kernel - 1), groups=groups)
    images = torch.randn(2, 4, size, size + wide, requires_grad=True)
    expected, found = layer(images), FrozenConvolution(layer.requires_grad_(False))(images)
    pull = torch.randn_like(expected)
    assert torch.allclose(found, expected, atol=1e-4)
    assert torch.allclose(
        *(torch.autograd.grad(y, images, pull)[0] for y in (found, expected)), atol=1e-4
    )


def test_folding_batch_norms_changes_no_value():
    network = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4))
    images = torch.randn(5, 3, 8, 8)
    network(images * 3 + 1)
    expected = network.eval()(images)
    folded = fold_batch_norms(network)
    assert not any(isinstance(layer, nn.BatchNorm2d) for layer in folded.modules())
    assert torch.allclose(folded(images), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["retouch", "fawkes"])
def test_a_photos_result_does_not_depend_on_its_batch(tmp_path, name):
    alone = protect(tmp_path / "alone", name, {"steps": 8}, [2])[-1]
    among = protect(tmp_path / "among", name, {"steps": 8}, [3, 1, 4, 5, 2])[-1]
    assert np.abs(levels(alone) - levels(among)).mean() < 0.05


@pytest.mark.parametrize("name", OPTIMIZING)
def test_a_recorded_step_replays_to_the_same_result(name, monkeypatch):
    """A trace, like a CUDA graph, freezes all state that is kept outside tensors."""
    method, recorded = build(name), []
    expected = join(method.edit(make_batch(1)))

    def record(step, device):
        def replay():
            recorded.append(torch.no_grad()(recorded[0])() if recorded else make_fx(step)())

        return replay

    monkeypatch.setattr(loop, "record", record)
    assert torch.allclose(join(method.edit(make_batch(1))), expected, atol=1e-5)
    assert len(recorded) == method.steps - loop.WARM_UP_STEPS


@pytest.mark.parametrize("name", [*OPTIMIZING, "blur", "pixelate"])
def test_the_loop_assumes_no_cpu_and_never_waits_for_a_value(name, monkeypatch):
    """Meta tensors hold no values and mix with no others, so either fault raises."""
    method, meta = build(name), torch.device("meta")
    cards = [DLIB, MOBILEFACENET] if MOBILEFACENET.weights.locate() else [DLIB]
    batch = make_batch(1, 2, surrogates=cards)
    for surrogate in batch.surrogates:
        DECOYS.embed_strangers(surrogate), SHIPPED.embed_strangers(surrogate)
    monkeypatch.setattr(device.ASSIGNED, "device", meta, raising=False)
    moved = {key: value.to(meta) for key, value in vars(batch).items() if torch.is_tensor(value)}
    batch = replace(batch, **moved, surrogates=[load_recognizer(card) for card in cards])
    assert join(method.edit(batch)).device == meta


def test_a_batch_that_runs_out_of_memory_is_halved(tmp_path):
    sizes = []

    class Hungry(Blur):
        def edit(self, batch):
            sizes.append(len(batch.crops))
            if len(batch.crops) > self.sigma:
                raise torch.OutOfMemoryError
            return engine.blur(batch, 5)

    files = [(orl(n), tmp_path / f"{n}.png") for n in range(1, 9)]
    outcomes = Protector([Hungry(sigma=2)], [], DECOYS).protect_batch(files, float)
    assert (sizes, [each.faces for each in outcomes]) == ([8, 4, 2, 2, 2, 2], [1] * 8)
    with pytest.raises(UserError, match="too little memory"):
        list(Protector([Hungry(sigma=0.5)], [], DECOYS).protect_files(files))


def test_workers_use_every_device_keep_the_order_and_run_little_ahead(monkeypatch):
    devices = [torch.device("meta"), torch.device("cpu")]
    monkeypatch.setattr(workers, "list_devices", lambda: devices)
    monkeypatch.setattr(workers, "count_workers", lambda: 2)
    started, used, progress, together = [], set(), [], threading.Barrier(2, timeout=20)

    def work(items, advance):
        together.wait()
        started.extend(items), used.add(device.choose_device()), advance(len(items))
        return list(items)

    def advance(amount):
        progress.append((amount, threading.current_thread()))

    for expected, item in enumerate(workers.map_batches(work, range(400), 2, advance)):
        assert item == expected
        assert len(started) < item + 40
    assert used == set(devices)
    assert sum(amount for amount, _ in progress) == 400
    assert {thread for _, thread in progress} == {threading.current_thread()}


def test_workers_stop_when_their_caller_does():
    def work(items, advance):
        while True:
            advance(0)
            threading.Event().wait(0.01)

    def interrupt(amount):
        raise KeyboardInterrupt

    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        list(workers.map_batches(work, range(50), 1, interrupt))
    assert threading.active_count() <= threads


@pytest.mark.gpu
@pytest.mark.skipif(device.choose_device().type != "cuda", reason="needs CUDA")
@pytest.mark.parametrize("name", OPTIMIZING)
def test_a_cuda_graph_gives_what_single_steps_give(name, monkeypatch, capsys):
    method = build(name)
    replayed = join(method.edit(make_batch(1, 2)))
    assert "without a CUDA graph" not in capsys.readouterr().err
    monkeypatch.setattr(loop, "record", lambda step, device: step)
    stepped = join(method.edit(make_batch(1, 2)))
    assert torch.cosine_similarity(replayed.flatten(1), stepped.flatten(1)).min() > 0.8
