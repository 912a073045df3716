"""The JSON API behind `grader submit`. See docs/server.md."""

from django.http import HttpResponse, JsonResponse

from grader.release.live import LiveSet
from grader.web import submissions
from grader.web.guards import Visit
from grader.web.limits import SUBMISSIONS_A_MINUTE, Refused
from grader.web.marks import Feedback, Marks
from grader.web.models import Marking, Submission
from grader.web.pages import address
from grader.web.views.student import find_submission


def sets(visit: Visit) -> HttpResponse:
    return JsonResponse(
        {"student": visit.student, "sets": [_set(visit, s) for s in visit.site.sets(visit.student)]}
    )


def _set(visit: Visit, live: LiveSet) -> dict[str, object]:
    handed_in = submissions.submissions_of(live, visit.student)
    state = submissions.standing_of(live, visit.student, visit.now)
    described = {
        "id": live.id,
        "title": live.title,
        "deadline": state.deadline and state.deadline.isoformat(),
        "closes": state.closes and state.closes.isoformat(),
        "attempts_left": state.attempts_left,
        "receipts": [one.receipt for one in handed_in],
    }
    marks = Marks(visit.site, live, visit.now)
    if not marks.has_marks(visit.student, len(handed_in)):
        return described | {"status": "missing", "score": None, "max": live.release.points}
    return described | _score(live, marks.feedback(visit.student, Marking.OVERALL, len(handed_in)))


def submit(visit: Visit, set_id: str) -> HttpResponse:
    live, body = visit.own_set(set_id), visit.json()
    visit.spend("submit", SUBMISSIONS_A_MINUTE)
    files, anyway = body.get("files"), body.get("accept_unreadable", False)
    if not isinstance(files, dict) or {*map(type, files.values())} != {str} or not isinstance(anyway, bool):
        raise Refused(400, "bad_request", 'The body is like {"files": {"answers.md": "..."}}.')
    work = submissions.work_among(
        live, visit.student, [(name, text.encode()) for name, text in files.items()]
    )
    key = visit.request.headers.get("Idempotency-Key", "")
    stored, is_new = submissions.hand_in(
        visit.site, live, visit.student, work, visit.now, key=key, accept_unreadable=anyway
    )
    if is_new:
        submissions.drop_drafts_behind(live, stored)
    feedback = None if is_new else Marks(visit.site, live, visit.now).feedback(visit.student, stored.number)
    headers = {"Location": address("api-receipt", stored.receipt)}
    return JsonResponse(
        _receipt(visit, live, stored, feedback), status=201 if is_new else 200, headers=headers
    )


def receipt(visit: Visit, receipt: str) -> HttpResponse:
    live, stored = find_submission(visit, receipt)
    feedback = Marks(visit.site, live, visit.now).feedback(visit.student, stored.number)
    return JsonResponse(_receipt(visit, live, stored, feedback))


def _receipt(visit: Visit, live: LiveSet, stored: Submission, feedback: Feedback | None) -> dict[str, object]:
    return {
        "receipt": stored.receipt,
        "set": live.id,
        "student": stored.student,
        "attempt": stored.number,
        "arrived": stored.arrived.isoformat(),
        "attempts_left": submissions.standing_of(live, stored.student, visit.now).attempts_left,
        **_score(live, feedback),
        "notes": feedback.result.notes if feedback else [],
        "parts": feedback.parts if feedback else [],
    }


def _score(live: LiveSet, feedback: Feedback | None) -> dict[str, object]:
    status, score = (feedback.result.status, feedback.result.score) if feedback else ("marking", None)
    return {"status": status, "score": score, "max": live.release.points}
