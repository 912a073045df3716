"""Running an author's files, and turning what goes wrong in them into one message with the place."""

import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from inspect import isclass, signature
from pathlib import Path
from types import ModuleType

from grader import bank
from grader.bank.drawing import Redraw
from grader.errors import GraderError, InputError, suggest
from grader.files import read_text


@contextmanager
def faults_in(path: Path, params: object = None) -> Iterator[None]:
    """Report an exception as a fault at the last line of `path` that it passed through."""
    try:
        yield
    except (GraderError, Redraw):
        raise
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        own = [(frame, line) for frame, line in frames if frame.f_code.co_filename == str(path)]
        line = own[-1][1] if own else getattr(error, "lineno", None)
        cause = str(getattr(error, "msg", None) or getattr(error, "message", None) or error)
        cause += "" if cause.endswith((".", "?")) else "."
        if isinstance(error, ImportError):
            cause = _import_problem(error, path) or cause
        elif isinstance(error, NameError) and own:
            cause += _where_to_find(error.name or "", own[-1][0].f_globals | own[-1][0].f_locals)
        elif isinstance(error, AttributeError) and error.name:
            cause += suggest(error.name, public_names(error.obj))
        place = f"{path}, line {line}" if line else str(path)
        kind = "" if type(error).__module__.startswith("jinja2") else f"{type(error).__name__}: "
        values = "" if params is None else f"\nParameters: {params}"
        raise InputError(f"{place}: {kind}{cause}{values}") from error


def _where_to_find(name: str, known: Iterable[str]) -> str:
    return " Import it from grader.bank." if name in bank.__all__ else suggest(name, known)


def _import_problem(error: ImportError, path: Path) -> str | None:
    module = error.name or ""
    if (wanted := re.match(r"cannot import name '(\w+)' from 'grader", str(error))) and module in sys.modules:
        names = getattr(sys.modules[module], "__all__", public_names(sys.modules[module]))
        return f"{module} has no '{wanted[1]}'.{_where_to_find(wanted[1], names)}"
    is_beside = any((folder / f"{module}.py").is_file() for folder in path.parents[:3])
    if is_beside or "relative import" in str(error):
        return "the files of a bank can import installed packages, but not the files beside them."
    return None


def check_function(module: ModuleType, name: str, *arguments: str) -> None:
    """That the module has this function, and that it takes these arguments."""
    try:
        signature(getattr(module, name)).bind(*arguments)
    except (AttributeError, TypeError) as error:
        raise InputError(f"{module.__file__} must define `{name}({', '.join(arguments)})`.") from error


def public_names(value: object) -> list[str]:
    return [str(name) for name in (value if isinstance(value, dict) else dir(value)) if str(name)[0] != "_"]


def run_file(path: Path) -> ModuleType:
    """Run a file as a module. It is compiled afresh, because cached bytecode can miss a quick edit."""
    module = ModuleType(f"grader_bank_{sha256(bytes(path.absolute())).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pydantic look a class's module up here
    with faults_in(path):
        exec(compile(read_text(path), str(path), "exec", dont_inherit=True), vars(module))
    return module


@contextmanager
def declarations_importable(exercise: ModuleType, name: str) -> Iterator[None]:
    """Let a solution import its exercise's classes and constants, but none of its formulas."""

    def refuse(wanted: str) -> None:
        if not wanted.startswith("__") and wanted in vars(exercise):
            raise ImportError(f"a solution shares no formula with its exercise, so it cannot import {wanted}")
        raise AttributeError(wanted)

    declarations = ModuleType(name)
    for key, value in vars(exercise).items():
        if not key.startswith("__") and (isclass(value) or not callable(value) or hasattr(value, "__args__")):
            setattr(declarations, key, value)
    vars(declarations)["__getattr__"] = refuse
    hidden = sys.modules.get(name)
    sys.modules[name] = declarations
    try:
        yield
    except InputError as error:
        cause = error.__cause__
        if isinstance(cause, ImportError) and (cause.name or "").partition(".")[0] == "exercises":
            raise InputError(f"{error} Write `from {name} import Params`.") from error
        raise
    finally:
        del sys.modules[name]
        if hidden:
            sys.modules[name] = hidden
