"""The variables that name PostgreSQL, Redis and a bucket, checked before Django reads them."""

import os
from importlib.util import find_spec

MIN_SECRET = 50
VARIABLES = {  # how each starts, and the package that it needs
    "DATABASE_URL": (("postgresql://", "postgres://"), "psycopg"),
    "REDIS_URL": (("redis://", "rediss://"), "celery"),
    "FACESTUDY_STORAGE": (("s3://",), "boto3"),
}


def find_problem() -> str:
    """A value is never quoted, since it may hold a password."""
    for name, (starts, package) in VARIABLES.items():
        if value := os.environ.get(name):
            if not value.startswith(starts):
                return f"{name} should start with {starts[0]}. Unset it if it is not for facestudy."
            if not find_spec(package):
                return f'{name} needs more packages. In a clone, run: pip install ".[servers]"'
    secret = os.environ.get("FACESTUDY_SECRET_KEY", "")
    if (secret or os.environ.get("FACESTUDY_STORAGE")) and len(secret) < MIN_SECRET:
        return (
            f"FACESTUDY_SECRET_KEY needs {MIN_SECRET} or more random characters, the same on every"
            " machine. `openssl rand -hex 32` makes them."
        )
    return ""
