import ast
import subprocess
import sys

import pytest

from tests.tools import ROOT, facestudy_apart

DJANGO = {"django", "rest_framework", "channels"}


def list_imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")[0]


@pytest.mark.parametrize(
    ("package", "above"),
    [
        ("protection", {"evaluation", "studies", "facestudy"}),
        ("evaluation", {"studies", "facestudy"}),
    ],
)
def test_imports_run_one_way_and_algorithms_need_no_django(package, above):
    for path in (ROOT / package).rglob("*.py"):
        forbidden = above if "management" in path.parts else above | DJANGO
        assert not forbidden & set(list_imports(path)), path


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("facestudy.asgi", "torch"),
        ("evaluation.management.commands.analyze", "torch"),
        ("evaluation.people.power", "django"),
        ("evaluation.machines.attack, protection.protect", "django"),
    ],
)
def test_importing_leaves_heavy_packages_out(module, absent):
    code = f"import sys, {module}; print({absent!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "False\n"


def test_help_lists_every_command():
    commands = {path.stem for path in ROOT.glob("*/management/commands/[a-z]*.py")}
    listed = {
        line.split()[0] for line in facestudy_apart("--help").out.splitlines() if line[:2] == "  "
    }
    assert listed == commands


def test_tools_need_no_data_folder(tmp_path):
    ran = facestudy_apart("power", "--width", "0.2", FACESTUDY_HOME=tmp_path / "home")
    assert ran.status == 0
    assert not (tmp_path / "home").exists()


def test_a_new_data_folder_is_private_and_has_its_own_key_and_no_password(tmp_path):
    keys = []
    (tmp_path / "a").mkdir(mode=0o755)
    for home in tmp_path / "a", tmp_path / "b":
        assert "/signin/" in facestudy_apart("signin", FACESTUDY_HOME=home).out
        for name in "secret-key", "facestudy.sqlite3", "studies":
            assert (home / name).stat().st_mode & 0o077 == 0
        keys.append((home / "secret-key").read_text())
    assert keys[0] != keys[1]
    code = "print(settings.DEBUG, User.objects.get().has_usable_password())"
    assert (
        facestudy_apart(
            "shell", "-c", f"from django.conf import settings; {code}", "-v0", FACESTUDY_HOME=home
        ).out
        == "False False\n"
    )


def test_migrations_match_the_models(db):
    assert facestudy_apart("makemigrations", "--check", "--dry-run").status == 0
