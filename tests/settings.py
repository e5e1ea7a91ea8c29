"""The product's settings, in a scratch data folder that commands started by tests share."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

SHARED = Path(__file__).resolve().parents[2] / "shared"

os.environ["FACESTUDY_HOME"] = tempfile.mkdtemp(prefix="facestudy-test-")
os.environ["FACESTUDY_CACHE"] = os.environ["FACESTUDY_HOME"] + "/cache"
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop in this thread.
for name in (
    "FACESTUDY_URL",
    "FACESTUDY_STORAGE",
    "FACESTUDY_SECRET_KEY",
    "DATABASE_URL",
    "REDIS_URL",
):
    os.environ.pop(name, None)  # They would name someone's real installation.
if server := os.environ.get("FACESTUDY_TEST_POSTGRES"):
    os.environ["DATABASE_URL"] = urlsplit(server)._replace(path=f"/test_{os.getpid()}").geturl()
if os.environ.get("PYTEST_XDIST_WORKER"):  # Threads that spin would starve the other process.
    os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_NUM_THREADS="1")
if (SHARED / "models").is_dir():
    os.environ.setdefault("FACESTUDY_MODELS", str(SHARED / "models"))
atexit.register(shutil.rmtree, os.environ["FACESTUDY_HOME"], ignore_errors=True)

from facestudy.home import make_home  # noqa: E402
from facestudy.settings import *  # noqa: E402, F403
from facestudy.settings import DATABASES  # noqa: E402

make_home()
DATABASES["default"]["TEST"] = {"NAME": DATABASES["default"]["NAME"]}
