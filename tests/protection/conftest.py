import pytest

from protection.weights import models_folder


@pytest.fixture
def empty(tmp_path, monkeypatch):
    """A models folder with nothing in it."""
    (tmp_path / "models").mkdir()
    monkeypatch.setenv("FACESTUDY_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def models(request):
    """A models folder that has the installed weights, and that a test may add to."""
    installed = list(models_folder().glob("*.*"))
    folder = request.getfixturevalue("empty")
    for path in installed:
        if path.suffix != ".toml":
            (folder / path.name).symlink_to(path)
    return folder
