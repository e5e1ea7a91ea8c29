"""The product as pip installs it, away from this checkout."""

import os
import re
import shutil
import site
import subprocess
import sys
import urllib.request
import venv

from tests.tools import ROOT, need_program


def test_a_wheel_built_from_a_git_url_runs_the_demo_with_only_dlib(tmp_path):
    git = need_program("git")
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "examples"))
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in ["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Test"]:
        subprocess.run([git, *step], cwd=source, check=True, capture_output=True)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    build = ["wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path]
    subprocess.run([*pip, *build, f"git+{source.as_uri()}"], check=True)
    shutil.rmtree(source)
    venv.create(tmp_path / "env", symlinks=True)
    install = ["--python", tmp_path / "env/bin/python", "install", "--no-deps", "--no-index"]
    subprocess.run([*pip, *install, next(tmp_path.glob("*.whl"))], check=True)
    # It borrows the dependencies, but not the hook that points at this checkout.
    packages = next((tmp_path / "env").glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    folders = {"FACESTUDY_HOME": str(tmp_path / "home"), "FACESTUDY_MODELS": str(tmp_path / "none")}
    with subprocess.Popen(
        [tmp_path / "env/bin/facestudy", "demo", "--port", "0"],
        cwd=tmp_path,
        env=os.environ | folders | {"PYTHONPATH": ""},
        stdout=subprocess.PIPE,
        text=True,
    ) as demo:
        try:
            links = (match[0] for line in demo.stdout if (match := re.search(r"http://\S+", line)))
            rater, signin = next(links), next(links)
            address = re.match(r"http://[^/]+", rater)[0]
            browser = urllib.request.build_opener(
                urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
            )
            pages = [rater, signin, f"{address}/studies/demo/", f"{address}/static/style.css"]
            pages.append(f"{address}/static/rater/visit.js")
            visit, home, results, style, script = (
                browser.open(url).read().decode() for url in pages
            )
        finally:
            demo.kill()
    assert "I am 18 or older" in visit
    assert "Demo: three ways" in home
    assert "Simulated raters, not people" in results
    assert "No recognizer was held out" in results
    assert 'data-name="transfer_recall"' not in results
    assert "--surround" in style
    assert "Outbox" in script
