"""Timing a whole command, on Linux."""

import os
import subprocess
import sys
import time
from pathlib import Path

FACESTUDY = [sys.executable, Path(__file__).resolve().parents[1] / "manage.py"]


def time_command(command: list[str | Path], strict: bool = True) -> tuple[float, float]:
    """Give the seconds and the peak megabytes. Unless `strict`, it may leave some photos out."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status and (strict or os.waitstatus_to_exitcode(status) != 1):
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def isolate(home: Path) -> None:
    """Make this process and its children use a data folder, and none of the user's servers."""
    for name in "FACESTUDY_URL", "FACESTUDY_STORAGE", "DATABASE_URL", "REDIS_URL":
        os.environ.pop(name, None)
    os.environ.update(FACESTUDY_HOME=str(home), DJANGO_SETTINGS_MODULE="facestudy.settings")
