"""Keeps Python from opening a SQLite file that an `Experiment` of this process holds.

On Unix, closing any descriptor of a file drops all of the process's locks on it. Another
connection could then delete the write-ahead log, and the commits in it would be lost.
"""

from __future__ import annotations

import functools
import os
import sys
from typing import Any
from urllib.parse import unquote, urlsplit
from weakref import WeakValueDictionary


class Claim:
    """Its file is refused for as long as it lives."""


claims: WeakValueDictionary[tuple[int, int], Claim] = WeakValueDictionary()


def claim(location: str | os.PathLike[str]) -> Claim | None:
    file = identity(location)
    if file is None or os.name != "posix":
        return None
    install_hook()
    return claims.setdefault(file, Claim())


def identity(path: Any) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, TypeError, ValueError):
        return None
    return status.st_dev, status.st_ino


@functools.cache
def install_hook() -> None:
    sys.addaudithook(refuse_claimed_files)


def refuse_claimed_files(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "sqlite3.connect") or not claims:
        return
    path = arguments[0]
    if isinstance(path, str) and path.startswith("file:"):
        path = unquote(urlsplit(path).path)
    if identity(path) in claims:
        raise OSError(
            f"an Experiment of this process holds {path}, and opening it again would drop the "
            "store's locks: use the experiment's log(), or open the file from another process"
        )
