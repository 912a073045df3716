"""The server's own processes. Each is sent messages on its input, which closes however the server ends."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any


def start_child(module: str, *, replies: bool = False) -> "subprocess.Popen[bytes]":
    command, output = [sys.executable, "-P", "-m", module], subprocess.PIPE if replies else None
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, bufsize=0)


def send(child: "subprocess.Popen[bytes]", message: object) -> None:
    assert child.stdin
    child.stdin.write(pickle.dumps(message))


def messages() -> Iterator[Any]:
    """In the child, until the server has gone."""
    # Python cannot exit while a thread is reading `sys.stdin` itself.
    with open(sys.stdin.fileno(), "rb", closefd=False) as pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)
