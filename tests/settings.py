"""The product's settings, in a scratch data folder that commands started by tests share."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"

os.environ["FACESTUDY_HOME"] = tempfile.mkdtemp(prefix="facestudy-test-")
os.environ["FACESTUDY_CACHE"] = os.environ["FACESTUDY_HOME"] + "/cache"
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop in this thread.
os.environ.pop("FACESTUDY_URL", None)
if (SHARED / "models").is_dir():
    os.environ.setdefault("FACESTUDY_MODELS", str(SHARED / "models"))
atexit.register(shutil.rmtree, os.environ["FACESTUDY_HOME"], ignore_errors=True)

from facestudy.home import make_home  # noqa: E402
from facestudy.settings import *  # noqa: E402, F403
from facestudy.settings import DATABASES  # noqa: E402

make_home()
DATABASES["default"]["TEST"] = {"NAME": DATABASES["default"]["NAME"]}
