import dataclasses
import http.server
import threading

import onnxruntime
import pytest
import torch

from protection.errors import UserError
from protection.files import hash_file
from protection.methods import METHODS, Blur
from protection.recognizers import FACENET, MOBILEFACENET
from protection.recognizers.onnx import load_onnx
from protection.recognizers.runner import load_recognizer
from protection.registry import Registry
from protection.weights import Weights
from tests.tools import facestudy, need_weights


def test_onnx_in_torch_matches_onnxruntime():
    need_weights(MOBILEFACENET.weights)
    path, images = MOBILEFACENET.weights.require(), torch.randn(1, 3, 112, 112)
    [expected] = onnxruntime.InferenceSession(path).run(None, {"input0": images.numpy()})
    assert load_onnx(path).eval()(images).detach().numpy() == pytest.approx(expected, abs=1e-3)


def test_list_says_what_is_installed(empty):
    states = dict(line.split()[:2] for line in facestudy("models", "list").out.splitlines())
    assert [states[name] for name in ("dlib", "mobilefacenet", "facenet", "tiny")] == [
        "installed", "missing", "missing", "missing",
    ]  # fmt: skip


def test_a_download_is_kept_only_if_its_hash_is_right(empty, mirror):
    (mirror / "toy.onnx").write_bytes(b"weights")
    weights = Weights("toy", "toy.onnx", "unused", hash_file(mirror / "toy.onnx"), "MIT")
    with pytest.raises(UserError, match="cut off or altered"):
        dataclasses.replace(weights, sha256="0" * 64).pull()
    assert list(empty.iterdir()) == []
    assert weights.pull().read_bytes() == b"weights"


def test_a_download_that_is_cut_off_leaves_nothing(empty, monkeypatch):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", 4_000_000)
            self.end_headers()
            self.wfile.write(bytes(500_000))

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request).start()
        monkeypatch.setenv("FACESTUDY_MIRROR", f"http://127.0.0.1:{server.server_port}")
        ran = facestudy("models", "pull", "mobilefacenet")
    assert (ran.status, "cut off" in ran.err, list(empty.iterdir())) == (1, True, [])


def test_pull_gets_what_it_can_and_names_the_rest(tmp_path, monkeypatch, mirror):
    need_weights(MOBILEFACENET.weights)
    offered = mirror / "mobilefacenet.onnx"
    offered.write_bytes(MOBILEFACENET.weights.require().read_bytes())
    monkeypatch.setenv("FACESTUDY_MODELS", str(tmp_path))
    ran = facestudy("models", "pull", "facenet", "mobilefacenet")
    offered.unlink()
    assert ran.status == 1
    assert "facenet.pt: HTTP Error 404" in ran.err
    assert [path.name for path in tmp_path.iterdir()] == ["mobilefacenet.onnx"]


def test_a_damaged_file_says_how_to_replace_it(empty):
    (empty / "facenet.pt").write_bytes(b"junk")
    with pytest.raises(UserError, match="models pull facenet"):
        load_recognizer(FACENET)


def test_another_package_adds_a_method_by_an_entry_point(tmp_path, monkeypatch):
    record = tmp_path / "extra-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (record / "entry_points.txt").write_text(
        "[facestudy.methods]\nhaze = protection.methods:Blur\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert Registry("method", METHODS.built_in).get("Haze") is Blur
