"""Locks that hold across processes and machines, and that end when their holder dies."""

import contextlib
from collections.abc import Iterator

from django.conf import settings
from django.db import connection, connections, transaction
from filelock import FileLock, Timeout

from protection.files import hash_values


class Taken(Exception):
    """Someone else holds the lock."""


def number_lock(name: str) -> int:
    return int(hash_values("facestudy", name)[:15], 16)


@contextlib.contextmanager
def hold(name: str, wait: bool = False) -> Iterator[None]:
    with (hold_file if connection.vendor == "sqlite" else hold_advisory)(name, wait):
        yield


@contextlib.contextmanager
def hold_file(name: str, wait: bool) -> Iterator[None]:
    lock = FileLock(settings.HOME / "locks" / name, timeout=-1 if wait else 0)
    try:
        held = lock.acquire()
    except Timeout:
        raise Taken from None
    with held:
        yield


@contextlib.contextmanager
def hold_advisory(name: str, wait: bool) -> Iterator[None]:
    """The lock has a connection of its own, so that no transaction or reconnection ends it."""
    own = connections.create_connection("default")
    with contextlib.closing(own), own.cursor() as cursor:
        cursor.execute(f"SELECT pg_{'' if wait else 'try_'}advisory_lock(%s)", [number_lock(name)])
        if cursor.fetchone() == (False,):
            raise Taken
        try:
            yield
        finally:
            with contextlib.suppress(Exception):  # Closing frees it too, but a moment later.
                cursor.execute("SELECT pg_advisory_unlock_all()")


@contextlib.contextmanager
def one_at_a_time() -> Iterator[None]:
    """A transaction of a researcher or a job, which checks a state and then changes it.

    SQLite runs every transaction alone. PostgreSQL is told to, for these. Raters take no part:
    they lock their study's row.
    """
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [number_lock("changes")])
        yield
