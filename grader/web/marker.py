"""Marking in the background, in processes of its own, so that no answer can hold up a request.

A marker is told of each submission, but does not depend on that. When it starts, when the policy changes and
every few minutes, it compares the stored marks with their inputs, so work that was cut off is found again.
"""

import logging
import os
import random
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING
from zlib import crc32

from grader.errors import GraderError
from grader.web.children import messages, send, start_child
from grader.web.configuration import Config, open_database

if TYPE_CHECKING:
    from grader.web.marks import Marks
    from grader.web.site import Arrival, Site

_POLL_SECONDS = 0.2
_BATCH_SECONDS = 1
_SURVEY_SECONDS = 300
_RESTART_SECONDS = 2
_MOST_CODE_MARKERS = 4


@dataclass(frozen=True)
class Lane:
    """One marker's share: of the students in these sets, those whose id hashes to `place` out of `of`."""

    config: Config
    program: str
    set_ids: Sequence[str]
    place: int = 0
    of: int = 1
    has_crashed: bool = False

    def has(self, student: str) -> bool:
        return crc32(student.encode()) % self.of == self.place


@contextmanager
def markers(site: "Site") -> Iterator[None]:
    """Code has markers of its own, so that written answers never wait behind it."""
    written = [live.id for live in site.sets() if not live.release.code_libraries]
    code = [live.id for live in site.sets() if live.release.code_libraries]
    count = min(_MOST_CODE_MARKERS, max(1, (os.cpu_count() or 1) // 2))
    lanes = [Lane(site.config, site.program, written)]
    lanes += [Lane(site.config, site.program, code, place, count) for place in range(count)]
    stop = threading.Event()
    keepers = [
        threading.Thread(target=_keep, args=(lane, site.watch_arrivals(), stop), daemon=True)
        for lane in lanes
        if lane.set_ids
    ]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stop.set()
        for keeper in keepers:
            keeper.join()


def _keep(lane: Lane, arrivals: "SimpleQueue[Arrival]", stop: threading.Event) -> None:
    """Keep one marker running, and tell it what arrives."""
    while not stop.is_set():
        with suppress(OSError), start_child("grader.web.marker") as marker:
            send(marker, lane)
            while marker.poll() is None and not stop.is_set():
                with suppress(Empty):
                    set_id, student = arrivals.get(timeout=_POLL_SECONDS)
                    if set_id in lane.set_ids and lane.has(student):
                        send(marker, (set_id, student))
        if not stop.wait(_RESTART_SECONDS):
            logging.getLogger(__name__).error("A marker stopped, and is being started again.")
        lane = replace(lane, has_crashed=True)


@dataclass
class _Agenda:
    """Whom one marker has yet to mark in one set. The dictionaries are ordered sets."""

    arrived: dict[str, None] = field(default_factory=dict)
    behind: dict[str, None] = field(default_factory=dict)
    surveyed: object = None
    retry_at: float = 0.0

    def survey_if_due(self, marks: "Marks", lane: Lane) -> None:
        state, is_retry = (marks.live, marks.reveal), time.monotonic() > self.retry_at
        if state == self.surveyed and not is_retry:
            return
        students = marks.out_of_date([one for one in marks.live.copy.students if lane.has(one)])
        if lane.has_crashed:  # if one submission is the cause, the others must get their turn
            random.shuffle(students)
        if is_retry:
            self.behind |= dict.fromkeys(filter(lane.has, marks.ungraded()))
            self.retry_at = time.monotonic() + _SURVEY_SECONDS
        self.behind, self.surveyed = dict.fromkeys(students) | self.behind, state

    def mark_some(self, marks: "Marks") -> None:
        """As many as fit before it is time to look for newer work. One write stores them all."""
        until, rows = time.monotonic() + _BATCH_SECONDS, {}
        for student in chain(self.arrived, self.behind):
            if student not in rows:
                # One who has just been enrolled is found by the survey that follows a new release.
                rows[student] = marks.mark(student) if student in marks.live.copy.students else []
            if time.monotonic() > until:
                break
        marks.store(list(chain(*rows.values())))
        for student in rows:
            self.arrived.pop(student, None)
            self.behind.pop(student, None)


def _mark_for_ever(lane: Lane, arrivals: "SimpleQueue[Arrival]") -> None:
    from grader.web.marks import Marks
    from grader.web.site import Site

    site = Site(lane.config, lane.set_ids, lane.program)
    agendas = {set_id: _Agenda() for set_id in lane.set_ids}
    while True:
        for live in site.sets():
            marks, agenda = Marks(site, live), agendas[live.id]
            agenda.survey_if_due(marks, lane)
            agenda.mark_some(marks)
        wait = 0 if any(agenda.arrived or agenda.behind for agenda in agendas.values()) else _POLL_SECONDS
        with suppress(Empty):
            while True:
                set_id, student = arrivals.get(timeout=wait)
                agendas[set_id].arrived[student], wait = None, 0


def _listen(inbox: Iterator["Arrival"], arrivals: "SimpleQueue[Arrival]") -> None:
    for arrival in inbox:
        arrivals.put(arrival)
    os._exit(0)


def _main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server, which then ends this
    inbox, arrivals = messages(), SimpleQueue["Arrival"]()
    lane: Lane = next(inbox)
    threading.Thread(target=_listen, args=(inbox, arrivals), daemon=True).start()
    try:
        with open_database(lane.config, migrate=False):
            _mark_for_ever(lane, arrivals)
    except GraderError as error:
        sys.exit(f"Marking is held up: {error}")


if __name__ == "__main__":
    _main()
