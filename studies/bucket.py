"""Files in an S3 bucket. A file's key is its path below the data folder."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings

from protection.files import write_whole

THREADS = 16
CONFIG = Config(
    connect_timeout=3,
    read_timeout=30,
    retries={"total_max_attempts": 3, "mode": "standard"},
    max_pool_connections=2 * THREADS,
)


@contextmanager
def as_os_errors() -> Iterator[None]:
    """Callers deal with a bucket that fails as they do with a disk."""
    try:
        yield
    except ClientError as error:
        missing = error.response["Error"].get("Code") in ("NoSuchKey", "404")
        raise (FileNotFoundError if missing else OSError)(f"The bucket: {error}") from None
    except (BotoCoreError, boto3.exceptions.Boto3Error) as error:
        raise OSError(f"The bucket cannot be used: {type(error).__name__}.") from None


@functools.cache
def connect() -> Any:
    return boto3.session.Session().client("s3", config=CONFIG)


class Bucket:
    def __init__(self, url: str) -> None:
        self.name, _, prefix = url.removeprefix("s3://").strip("/").partition("/")
        self.prefix = prefix and f"{prefix}/"

    def locate(self, path: Path) -> dict[str, str]:
        return {
            "Bucket": self.name,
            "Key": self.prefix + path.relative_to(settings.FILES).as_posix(),
        }

    def repeat(self, work: Callable[[Path], object], paths: Iterable[Path]) -> None:
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(work, paths))

    @as_os_errors()
    def check(self) -> None:
        connect().head_bucket(Bucket=self.name)

    @as_os_errors()
    def read(self, path: Path) -> bytes:
        return connect().get_object(**self.locate(path))["Body"].read()

    @as_os_errors()
    def list_files(self, path: Path) -> list[Path]:
        key = self.locate(path)["Key"]
        pages = connect().get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=key)
        keys = (each["Key"] for page in pages for each in page.get("Contents", []))
        found = (each for each in keys if f"{each}/".startswith(f"{key}/") and each[-1] != "/")
        plain = (each for each in found if ".." not in each.split("/"))
        return [settings.FILES / each.removeprefix(self.prefix) for each in plain]

    @as_os_errors()
    def upload(self, path: Path) -> None:
        with path.open("rb") as file:  # Our largest file, an uploaded zip, fits one request.
            connect().put_object(Body=file, **self.locate(path))

    @as_os_errors()
    def download(self, path: Path) -> None:
        with write_whole(path) as scratch, scratch.open("wb") as file:
            file.writelines(connect().get_object(**self.locate(path))["Body"].iter_chunks(2**20))

    @as_os_errors()
    def delete(self, paths: Iterable[Path]) -> None:
        keys = ({"Key": self.locate(path)["Key"]} for path in paths)
        while some := list(itertools.islice(keys, 1000)):
            reply = connect().delete_objects(Bucket=self.name, Delete={"Objects": some})
            if reply.get("Errors"):
                raise OSError(f"The bucket kept some files: {reply['Errors'][0].get('Code')}.")
