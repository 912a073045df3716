"""Starting a course folder from a ready-made set."""

from pathlib import Path

from grader.errors import InputError, suggest
from grader.files import write_new

_SETS = Path(__file__).parent / "sets"
_ROSTER = "id,name,email\ns001,First student,s001@example.org\ns002,Second student,s002@example.org\n"
_IGNORED = """\
# These hold keys, marks or students' data.
release/
results/
submissions/
keys/
trial/
preview*.html
quiz*.xml
*.zip
"""


def ready_made_sets() -> list[str]:
    return sorted(path.stem for path in _SETS.glob("*.toml"))


def ready_made_set(name: str) -> bytes:
    if name not in ready_made_sets():
        raise InputError(f"There is no ready-made set '{name}'.{suggest(name, ready_made_sets())}")
    return (_SETS / f"{name}.toml").read_bytes()


def start_course(folder: Path, set_name: str) -> list[Path]:
    """A roster or a .gitignore that is already there is kept."""
    files = {folder / "set.toml": ready_made_set(set_name)}
    for name, text in {"roster.csv": _ROSTER, ".gitignore": _IGNORED}.items():
        if not (folder / name).exists():
            files[folder / name] = text.encode()
    write_new(files)
    return list(files)
