"""A student's own sheets, drafts, receipts and feedback."""

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

from grader.answers import Reading
from grader.answers.code.files import code_of, notebook_cells
from grader.files import decode
from grader.marking.intake.admission import ANSWERS_FILE, CODE_FILE, Work, reading_of
from grader.release.handouts import answer_file, code_file
from grader.release.live import LiveSet
from grader.release.sheet import Sheet
from grader.web import submissions
from grader.web.guards import Visit
from grader.web.limits import SUBMISSIONS_A_MINUTE, Refused, not_found
from grader.web.marks import Marks
from grader.web.models import Marking, Submission
from grader.web.pages import address, download

_TEXT = "text/plain; charset=utf-8"


def home(visit: Visit) -> HttpResponse:
    if visit.site.config.practice_only:
        return redirect("practice")
    sets = visit.site.sets(visit.student)
    person = sets[0].copy.students[visit.student] if sets else None
    return visit.page("home", person=person, sets=[progress(visit, live, visit.student) for live in sets])


def progress(visit: Visit, live: LiveSet, student: str) -> dict[str, object]:
    marks, handed_in = Marks(visit.site, live, visit.now), submissions.submissions_of(live, student)
    has_marks = marks.has_marks(student, len(handed_in))
    return {
        "live": live,
        "standing": submissions.standing_of(live, student, visit.now),
        "solutions": marks.reveal,
        "has_marks": has_marks,
        "overall": marks.feedback(student, Marking.OVERALL, len(handed_in)) if has_marks else None,
        "submissions": [(one, marks.feedback(student, one.number)) for one in handed_in],
    }


def sheet(visit: Visit, set_id: str) -> HttpResponse:
    live = visit.own_set(set_id)
    if not visit.is_post:
        return _sheet_page(visit, live, submissions.work_so_far(live, visit.student))
    own = live.copy.sheet(visit.student)
    typed = visit.typed(own)
    try:
        visit.spend("submit", SUBMISSIONS_A_MINUTE)
        submissions.save_drafts(live, visit.student, typed)
        work, anyway = Work(answer_file.write(own, typed)), bool(visit.field("anyway"))
        stored, _ = submissions.hand_in(
            visit.site, live, visit.student, work, visit.now, accept_unreadable=anyway
        )
    except Refused as refused:
        return _sheet_page(visit, live, typed, refused)
    return redirect("receipt", stored.receipt)


def load_answers(visit: Visit, set_id: str) -> HttpResponse:
    """Fills the sheet from files, such as the offline sheet's download. It submits nothing."""
    live = visit.own_set(set_id)
    files = [(file.name or "", file.read()) for file in visit.request.FILES.getlist("file")]
    try:
        visit.spend("submit", SUBMISSIONS_A_MINUTE)
        submissions.load_drafts(live, visit.student, submissions.work_among(live, visit.student, files))
    except Refused as refused:
        return _sheet_page(visit, live, submissions.work_so_far(live, visit.student), refused)
    return redirect(f"{address('sheet', set_id)}#loaded")


def _sheet_page(
    visit: Visit, live: LiveSet, typed: dict[str, str], refused: Refused | None = None
) -> HttpResponse:
    own = live.copy.sheet(visit.student)
    return visit.page(
        "sheet-form",
        status=refused.status if refused else 200,
        live=live,
        sheet=own,
        typed=typed,
        readings=readings_of(own, typed),
        standing=submissions.standing_of(live, visit.student, visit.now),
        refused=refused,
    )


def readings_of(own: Sheet, typed: dict[str, str]) -> dict[str, Reading]:
    return {slot.label: reading_of(slot, typed.get(slot.label, "")) for slot in own.slots}


def _sent_answers(visit: Visit, own: Sheet) -> dict[str, str]:
    typed = visit.json()
    if not typed.keys() <= {slot.label for slot in own.slots} or {*map(type, typed.values())} - {str}:
        raise Refused(400, "bad_request", "Send each answer as text, under its part's label.")
    submissions.check_size(*typed.values())
    return typed


def previews(visit: Visit, own: Sheet) -> HttpResponse:
    typed, html = _sent_answers(visit, own), {}
    for slot in own.slots:
        if slot.label in typed:
            values = {"slot": slot, "reading": reading_of(slot, typed[slot.label])}
            html[slot.label] = render_to_string("reading.html.j2", values).strip()
    return JsonResponse(html)


def preview(visit: Visit, set_id: str) -> HttpResponse:
    return previews(visit, visit.own_set(set_id).copy.sheet(visit.student))


def draft(visit: Visit, set_id: str) -> HttpResponse:
    live = visit.own_set(set_id)
    submissions.save_drafts(live, visit.student, _sent_answers(visit, live.copy.sheet(visit.student)))
    return JsonResponse({})


def load_code(visit: Visit) -> HttpResponse:
    """The code in a script or a notebook, for the page to put in a field. Nothing is kept."""
    file = visit.request.FILES.get("file")
    if not isinstance(file, UploadedFile):
        raise Refused(400, "bad_request", "No file was sent.")
    text = decode(file.read())
    if notebook_cells(text) is not None:
        text = code_of(file.name or "notebook", text)
    submissions.check_size(text)
    return JsonResponse({"code": text})


def handout(visit: Visit, set_id: str, name: str) -> HttpResponse:
    live = visit.own_set(set_id)
    own = live.copy.sheet(visit.student)
    if name == ANSWERS_FILE:
        return download(
            name, answer_file.write(own, submissions.work_so_far(live, visit.student)).encode(), _TEXT
        )
    if name == CODE_FILE and (starter := code_file.starter(own)):
        return download(name, starter.encode(), _TEXT)
    raise not_found()


def feedback(visit: Visit, set_id: str) -> HttpResponse:
    return visit.page("marks", **progress(visit, visit.own_set(set_id), visit.student))


def solutions(visit: Visit, set_id: str) -> HttpResponse:
    live = visit.own_set(set_id)
    if not live.solutions_published(visit.now):
        raise Refused(403, "withheld", "The solutions appear after the last deadline in the class.")
    return visit.page("solutions", sheet=live.copy.sheet(visit.student))


def find_submission(visit: Visit, receipt: str) -> tuple[LiveSet, Submission]:
    found = Submission.objects.filter(receipt=receipt).first()
    if found is None or not (visit.is_staff or found.student == visit.student):
        raise not_found()
    return visit.site.set(found.set_id, found.student), found


def receipt(visit: Visit, receipt: str) -> HttpResponse:
    live, submission = find_submission(visit, receipt)
    return visit.page(
        "receipt",
        live=live,
        submission=submission,
        standing=submissions.standing_of(live, submission.student, visit.now),
        feedback=Marks(visit.site, live, visit.now).feedback(submission.student, submission.number),
    )


def receipt_file(visit: Visit, receipt: str, name: str) -> HttpResponse:
    files = find_submission(visit, receipt)[1].work.files()
    if name not in files:
        raise not_found()
    return download(name, files[name].encode(), _TEXT)
