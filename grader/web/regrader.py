"""The staff page's regrade. It runs in a process of its own, since it loads torch and the bank."""

import pickle
import signal
import sys
import threading
from _thread import interrupt_main
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from grader.errors import GraderError
from grader.marking.ledger import open_ledger
from grader.progress import no_progress
from grader.release.sheet import Award
from grader.web.children import messages, send, start_child
from grader.web.configuration import Config, open_database

_UNFINISHED = "The regrade did not finish. The server's log says why."
_CHANGED = "Nothing was applied: the exercises or the submissions changed after the preview. Look again."


@dataclass(frozen=True)
class Regrade:
    """What was asked for and, once it `is_done`, what came of it."""

    set_id: str
    awards: Mapping[str, Award]
    """By the question's number."""
    started: datetime
    reason: str = ""
    """With a reason it is applied, provided that it still makes the `changes` and `marks` of its preview."""
    changes: list[str] | None = None
    marks: list[dict[str, Any]] | None = None
    """Each `MarkChange` as plain data, so that the server need not import what worked it out."""
    problem: str = ""
    is_done: bool = False
    is_applied: bool = False

    @property
    def can_be_applied(self) -> bool:
        return self.is_done and not self.is_applied and bool(self.changes)


class Regrades:
    """The latest of each set. While one is being worked out, no other of that set starts."""

    def __init__(self, config: Config) -> None:
        self._config, self._lock = config, threading.Lock()
        self.latest: dict[str, Regrade] = {}

    def preview(self, set_id: str, awards: Mapping[str, Award]) -> None:
        with self._lock:
            if set_id not in self.latest or self.latest[set_id].is_done:
                self._start(Regrade(set_id, awards, datetime.now(UTC)))

    def apply(self, set_id: str, previewed_at: str, reason: str) -> bool:
        """False if that preview is no longer the one that can be applied."""
        with self._lock:
            seen = self.latest.get(set_id)
            if not (seen and seen.can_be_applied and seen.started.isoformat() == previewed_at):
                return False
            self._start(replace(seen, started=datetime.now(UTC), reason=reason, problem="", is_done=False))
            return True

    def _start(self, asked: Regrade) -> None:
        self.latest[asked.set_id] = asked
        threading.Thread(target=self._wait_for, args=(asked,), daemon=True).start()

    def _wait_for(self, asked: Regrade) -> None:
        outcome = replace(asked, changes=None, marks=None, problem=_UNFINISHED)
        try:
            with suppress(OSError, EOFError), start_child(__name__, replies=True) as child:
                send(child, (self._config, asked))
                assert child.stdout
                outcome = pickle.loads(child.stdout.read())
        finally:  # the page must not wait for ever
            self.latest[asked.set_id] = replace(outcome, is_done=True)


def _work_out(config: Config, asked: Regrade, scratch: Path) -> Regrade:
    from grader.marking.regrading import regrade
    from grader.web.exporting import copy_for_regrading
    from grader.web.site import Site

    live = Site(config, [asked.set_id]).set(asked.set_id)
    run = partial(
        regrade,
        awards=asked.awards,
        reason=asked.reason,
        set_file=live.set_file,
        bank=None,
        device="auto",
        progress=no_progress,
    )
    previewed = run(*copy_for_regrading(live, scratch), apply=False)
    found = replace(asked, changes=previewed.changes, marks=[vars(change) for change in previewed.marks])
    if not asked.reason:
        return found
    if found != asked:
        return replace(found, problem=_CHANGED)
    # The markers derive the new marks, so the release is regraded with no submissions.
    with open_ledger(scratch / "nobody", live.release, create=True) as ledger:
        ledger.save()
    run(live.release.root, scratch / "nobody", apply=True)
    return replace(asked, is_applied=True)


def _end_with_the_server(inbox: Iterator[object]) -> None:
    next(inbox, None)
    interrupt_main()  # which lets the scratch folder, with its keys, be removed


def _main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    inbox = messages()
    config, asked = next(inbox)
    threading.Thread(target=_end_with_the_server, args=(inbox,), daemon=True).start()
    try:
        with (
            redirect_stdout(sys.stderr),  # an exercise may print
            open_database(config, migrate=False),
            TemporaryDirectory(prefix="grader-") as scratch,
        ):
            outcome = _work_out(config, asked, Path(scratch))
    except GraderError as error:
        outcome = replace(asked, changes=None, marks=None, problem=str(error))
    sys.stdout.buffer.write(pickle.dumps(outcome))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _main()
