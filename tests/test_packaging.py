"""The package as a user gets it: a wheel built from the source distribution, used outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from grader import api
from tests.course import run

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_every_file_of_the_package_and_finds_its_bank(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT], check=True)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    own = [path for path in (ROOT / "grader").rglob("*.*") if "__pycache__" not in path.parts]
    assert [path for path in own if not (tmp_path / "site" / path.relative_to(ROOT)).exists()] == []

    def python(*words):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output([sys.executable, *words], cwd=tmp_path, env=environment, text=True)

    assert python("-c", "import grader; print(grader.__file__)").startswith(str(tmp_path))
    listed = json.loads(python("-m", "grader", "list", "--json"))
    assert len(listed) == len(api.list_exercises())
    show = "show", "conv/rf-stack", "--seed", "1", "--solution"
    assert python("-m", "grader", *show) == run(*show).stdout
