import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
import pytest

import grader
from grader.sandbox.jobs import NoConfinement
from grader.sandbox.pool import CONFINING, Runner, Sandbox
from grader.sandbox.self_test import require_confinement
from tests.sandbox import probes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

ORDINARY_USER = 54321


@pytest.fixture(params=CONFINING)
def mechanism(request):
    try:
        Runner("numpy", request.param).close()
    except NoConfinement as reason:
        if "does not offer Landlock" not in str(reason):
            raise
        pytest.skip(str(reason))
    return request.param


def test_the_probes_do_get_through_without_confinement(monkeypatch):
    monkeypatch.setenv("GRADER_TEST_DECOY", "decoy")
    assert probes.got_through("none") == set(probes.PROBES) - probes.NEVER_POSSIBLE


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_no_probe_gets_through(mechanism, library):
    assert probes.got_through(mechanism, library) == set()


@pytest.mark.skipif(
    sys.platform != "linux" or os.getuid() != 0, reason="the other tests are an ordinary user's"
)
def test_no_probe_gets_through_as_an_ordinary_user(mechanism):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        shutil.copytree(Path(grader.__file__).parent / "sandbox", Path(folder, "grader", "sandbox"))
        script = shutil.copy(probes.__file__, folder)
        options = {"user": ORDINARY_USER, "group": ORDINARY_USER, "extra_groups": [], "cwd": "/"}
        options["env"] = {"PYTHONPATH": str(Path(numpy.__file__).parents[1])}
        # This interpreter may be in root's home, where an ordinary user cannot reach it.
        for python in (sys.executable, "/usr/bin/python{}.{}".format(*sys.version_info)):
            try:
                subprocess.run([python, "-c", "import numpy"], check=True, capture_output=True, **options)
            except (OSError, subprocess.CalledProcessError):
                continue
            done = subprocess.run([python, script, mechanism], capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stderr
            assert json.loads(done.stdout) == []
            return
    pytest.skip("an ordinary user can run no interpreter that has these libraries")


def test_the_self_test_refuses_a_mechanism_that_does_not_confine():
    runner = Runner("numpy", "none")
    try:
        with pytest.raises(NoConfinement, match="could still read a file and write a file"):
            require_confinement(runner.run, "numpy")
    finally:
        runner.close()


def test_other_systems_run_nothing_unless_that_is_asked_for(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(NoConfinement, match="needs Linux"):
        Sandbox().mechanism()
    assert Sandbox([*CONFINING, "none"]).mechanism() == "none"
