"""Recognizers that users add."""

import json
import pickle
import re
import zipfile

import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from protection.errors import UserError
from protection.files import hash_file
from protection.recognizers import DLIB, RECOGNIZERS
from protection.recognizers.dlib import load_dlib
from protection.recognizers.runner import load_recognizer
from tests.protection.faces import crop
from tests.tools import facestudy, orl, shared

DLIB_CARD = """\
file = "mine.pt2"
size = 150
box = [11.5, 24, 106, 106]
mean = [122.782, 117.001, 104.298]
deviation = 256
"""


def embed(name):
    faces = torch.cat([crop(orl(person)) for person in (1, 2, 3)])
    return load_recognizer(RECOGNIZERS.get(name)).embed(
        faces * torch.tensor([1, 0.8, 0.6]).view(3, 1, 1).to(faces)
    )


def export(network, path, size=150, **options):
    count = 2 if options else 1
    program = torch.export.export(network.eval(), (torch.zeros(count, 3, size, size),), **options)
    torch.export.save(program, path)


def test_an_exported_model_embeds_as_its_source_and_protects(empty, tmp_path):
    export(load_dlib(DLIB.weights.require()), empty / "mine.pt2")
    (empty / "Mine.toml").write_text(DLIB_CARD)
    assert torch.allclose(embed("mine"), embed("dlib"), atol=1e-4)
    ran = facestudy(
        "protect", orl(1), "--out", tmp_path / "out", "--against", "mine", "--set", "steps=8"
    )
    assert "not matched by dlib (held out), mine" in ran.err


def test_an_exported_model_is_never_unpickled(empty, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    def rewrite(ending, change):
        with (
            zipfile.ZipFile(tmp_path / "a.pt2") as old,
            zipfile.ZipFile(empty / "mine.pt2", "w") as new,
        ):
            for name in old.namelist():
                new.writestr(
                    name, change(old.read(name)) if name.endswith(ending) else old.read(name)
                )

    network = nn.Sequential(nn.Conv2d(3, 4, 50, 50), nn.Flatten())
    export(network, tmp_path / "a.pt2", dynamic_shapes=({0: torch.export.Dim.DYNAMIC},))
    (empty / "mine.toml").write_text(DLIB_CARD)
    rewrite("sample_inputs/model.pt", lambda _: pickle.dumps(Trap(), 2))
    assert embed("mine").shape == (3, 36)
    rewrite("weights_config.json", lambda text: re.sub(rb'(use_pickle": ?)false', rb"\1true", text))
    with pytest.raises(UserError, match="pickled"):
        embed("mine")
    assert not (tmp_path / "ran").exists()


def test_an_onnx_model_made_for_one_face_with_channels_last_takes_a_batch(empty):
    weights = torch.randn(16 * 16 * 3, 8, generator=torch.Generator().manual_seed(0))
    graph = helper.make_graph(
        [
            helper.make_node("Reshape", ["x", "shape"], ["row"]),
            helper.make_node("MatMul", ["row", "w"], ["y"]),
        ],
        "toy",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 16, 16, 3])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 8])],
        [
            numpy_helper.from_array(torch.tensor([1, 768]).numpy(), "shape"),
            numpy_helper.from_array(weights.numpy(), "w"),
        ],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), empty / "toy.onnx"
    )
    (empty / "toy.toml").write_text(
        'file = "toy.onnx"\nsize = 16\nmean = 0\ndeviation = 255\nchannels = "BGR"'
    )
    colors = torch.tensor([[1.0, 0, 0], [0, 0.5, 1]])
    recognizer = load_recognizer(RECOGNIZERS.get("toy"))
    found = recognizer.embed(colors[..., None, None].expand(2, 3, 128, 128).to(recognizer.grid))
    expected = nn.functional.normalize(colors.flip(1).repeat(1, 256) @ weights)
    assert torch.allclose(found.cpu(), expected, atol=1e-4)
    (empty / "small.toml").write_text('file = "toy.onnx"')
    with pytest.raises(UserError, match="Check `size`"):
        embed("small")


@pytest.mark.parametrize(
    ("line", "verdict"),
    [("", "threshold = 0."), ('channels = "bgr"', 'better with channels = "rgb"')],
)
def test_check_catches_a_wrong_channel_order(empty, line, verdict):
    file = shared("models/mobilefacenet-casia.onnx")
    (empty / "casia.toml").write_text(f"file = '{file}'\nsize = [112, 96]\n{line}")
    ran = facestudy("models", "check", "casia", shared("data/lfw/people"), "--people", 15)
    assert (ran.status, verdict in ran.out + ran.err) == (int(bool(line)), True), ran.out


def test_a_cards_download_is_checked_by_its_hash(empty, mirror):
    (mirror / "far.onnx").write_bytes(b"weights")
    card = 'file = "far.onnx"\nurl = "http://127.0.0.1/unused"\nsha256 = "{}"'
    (empty / "bad.toml").write_text(card.format("0" * 64))
    (empty / "good.toml").write_text(card.format(hash_file(mirror / "far.onnx").upper()))
    assert "cut off or altered" in facestudy("models", "pull", "bad").err
    assert facestudy("models", "pull", "good").out.split()[:2] == ["good", "installed"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('file = "a.pth"', "should be an .onnx file"),
        ('file = "a.onnx"\nchanels = "bgr"', "Did you mean 'channels'?"),
        ('file = "a.onnx"\nmean = 0.5\ndeviation = 0.5', "from 0 to 255"),
        ('file = "a.onnx"\nurl = "http://127.0.0.1/a"', "sha256: is missing"),
        ("file = a.onnx", "not valid TOML"),
    ],
)
def test_a_faulty_card_is_named_and_stops_nothing_else(empty, tmp_path, text, message):
    (empty / "mine.toml").write_text(text)
    ran = facestudy("models", "list")
    assert (ran.status, message in ran.err, ran.out[:4]) == (1, True, "dlib")
    assert facestudy("protect", orl(1), "--out", tmp_path / "out", "--method", "blur").status == 0


def test_an_frbench_model_embeds_as_its_own_pipeline_does(empty):
    """Its weights cannot be reached from the tests, so its cache gets an untrained network."""
    import frbench
    from frbench.backbones import build_backbone

    assert (
        "models pull frbench-mobilefacenet"
        in facestudy("recall", ".", "--recognizers", "frbench-mobilefacenet").err
    )
    key, folder = "mobilefacenet_arcface_ms1m", empty / "frbench"
    (folder / "net").mkdir(parents=True)
    contents = {"config": "config.yaml", "weight": "weights.pt"}
    manifest = {
        key: {"target_name": "net", "contents": contents},
        "retinaface_mobilenetv1": {"contents": {}},
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))
    settings = {"input_size": [112, 112], "num_features": 64}
    config = {
        "backbone": {"name": "ir-18", "kwargs": settings},
        "input": {"channel": "bgr", "mean": [0.2, 0.5, 0.6]},
    }
    (folder / "net/config.yaml").write_text(json.dumps(config))
    torch.save(build_backbone("ir-18", settings, "cpu").state_dict(), folder / "net/weights.pt")
    with frbench.configure_scoped(cache=str(folder), update_check=False):
        faces = torch.cat([crop(orl(n)).cpu() for n in (1, 2, 3)]) * torch.tensor(
            [1, 0.8, 0.6]
        ).view(3, 1, 1)
        pipeline = frbench.FR(*key.split("_"))
        expected = pipeline(
            faces[..., 6:118, 8:120] * 255, need_crop=False, tta=(), l2_normalize=True
        )
    assert torch.allclose(embed("frbench-mobilefacenet").cpu(), expected.embeddings, atol=1e-3)
