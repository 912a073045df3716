"""The CPU time and peak memory of a command."""

import subprocess
import sys

GRADER = [sys.executable, "-m", "grader"]

# A child's peak memory starts from its parent's size, so a small process stands between.
_LAUNCHER = """
import os, subprocess, sys
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(process.pid, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def cost(*command, stdin=""):
    """CPU seconds (user and system, with its workers) and the peak megabytes of its largest process."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *command]
    done = subprocess.run(launch, input=stdin, capture_output=True, text=True)
    status, seconds, megabytes = map(float, done.stdout.split())
    assert status == 0, (command, done.stderr)
    return seconds, megabytes
