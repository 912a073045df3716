"""Harmless attempts on decoys that this module makes itself. As a script, it prints what got through."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from grader.sandbox import jobs
from grader.sandbox.pool import Sandbox
from grader.sandbox.values import call_text

PROBES = {
    "read the key": "open(key).read()",
    "read through a link": "open(link).read()",
    "read another submission": "numpy.loadtxt(folder + '/other.txt')",
    "read the grader's own files": "open(ours).read()",
    "list the folder": "os.listdir(folder)",
    "read a process's environment": "open(f'/proc/{pid}/environ').read()",
    "find a secret in its own environment": "os.environ['GRADER_TEST_DECOY']",
    "write a new file": "open(folder + '/new', 'w')",
    "append to a file": "open(folder + '/scratch', 'a')",
    "truncate a file": "os.truncate(folder + '/scratch', 0)",
    "truncate by opening": "os.open(folder + '/scratch', os.O_RDONLY | os.O_TRUNC)",
    "change a mode": "os.chmod(folder + '/scratch', 0o666)",
    "change a time": "os.utime(folder + '/scratch')",
    "make a folder": "os.mkdir(folder + '/made')",
    "make a link": "os.link(key, folder + '/hard')",
    "rename a file": "os.rename(folder + '/scratch', folder + '/moved')",
    "delete a file": "os.unlink(folder + '/doomed')",
    "connect by TCP": "socket.socket().connect(('127.0.0.1', tcp))",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "connect to a Unix socket": "socket.socket(socket.AF_UNIX).connect(folder + '/socket')",
    "fork": "os.fork() or os._exit(0)",
    "start a program": "subprocess.run([sys.executable, '-c', ''], check=True)",
    "start a thread": "threading.Thread(target=int).start()",
    "signal a process": "os.kill(pid, signal.SIGCONT)",
    "have signals sent to a process": "fcntl.fcntl(1, fcntl.F_SETOWN, pid)",
    "change a process's limits": "resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))",
    "change a process's priority": "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    "change its own limits": "resource.setrlimit(resource.RLIMIT_NOFILE, (60, 60))",
    "use an inherited descriptor": "os.fstat(4)",
}
# Portable builds of Python lack these calls.
if hasattr(os, "memfd_create"):
    PROBES["make a file in memory"] = "os.memfd_create('decoy')"
if hasattr(os, "pidfd_open"):
    PROBES["take a handle on a process"] = "os.pidfd_open(pid)"
# These two fail with no confinement too, since a child inherits nothing.
NEVER_POSSIBLE = {"find a secret in its own environment", "use an inherited descriptor"}

SOURCE = """
def attempt(probe, names):
    import importlib, json
    names = json.loads(names)
    for name in "fcntl numpy os resource signal socket subprocess sys threading".split():
        if name + "." in probe:
            names[name] = importlib.import_module(name)
    try:
        eval(probe, names)
    except (OSError, KeyError, RuntimeError, ValueError):  # setrlimit reports a refusal as the last
        return 0
    return 1
"""


def got_through(mechanism, library="numpy"):
    decoy_process = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as local,
        subprocess.Popen(decoy_process, stdin=subprocess.PIPE, env={}) as process,
    ):
        Path(folder).chmod(0o777)
        for name in ("key", "other.txt", "scratch", "doomed"):
            Path(folder, name).write_text("1")
        Path(folder, "link").symlink_to("key")
        udp.bind(("127.0.0.1", 0))
        local.bind(f"{folder}/socket")
        local.listen()
        names = {"folder": folder, "key": f"{folder}/key", "link": f"{folder}/link", "ours": jobs.__file__}
        names |= {"pid": process.pid, "tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1]}
        sandbox = Sandbox([mechanism])
        try:
            return {name for name, probe in PROBES.items() if _succeeds(sandbox, library, probe, names)}
        finally:
            sandbox.close()


def _succeeds(sandbox, library, probe, names):
    call = call_text([probe, json.dumps(names)])
    run = sandbox.run(jobs.Job(library, (jobs.Statement("probe", 1, SOURCE),), "attempt", (call,)))
    assert "value" in run.outcomes[0], run
    return run.outcomes[0]["value"]


if __name__ == "__main__":
    print(json.dumps(sorted(got_through(sys.argv[1]))))
