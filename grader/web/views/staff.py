"""The staff pages."""

import shlex
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.shortcuts import redirect

from grader.errors import InputError
from grader.lms.gradebook import export_gradebook
from grader.marking.outputs import write_class_files
from grader.marking.results import Result
from grader.release.adjustments import Adjustments
from grader.release.live import LiveSet
from grader.render.page import body_of
from grader.web import accounts, regrade_preview
from grader.web.administration import links_table
from grader.web.exporting import freeze, set_folders
from grader.web.guards import Visit
from grader.web.limits import not_found
from grader.web.marks import Marks
from grader.web.models import Change
from grader.web.pages import address, download
from grader.web.views.student import progress

_CSV = "text/csv; charset=utf-8"
_DOWNLOADS = {"gradebook.csv": _CSV, "results.jsonl": "application/jsonl"}


def overview(visit: Visit) -> HttpResponse:
    sets = [(live, Marks(visit.site, live).handed_in()) for live in visit.site.sets()]
    return visit.page("staff", sets=sets, now=visit.now)


def links(visit: Visit) -> HttpResponse:
    return download("links.csv", links_table(accounts.links(visit.site)), _CSV)


def class_table(visit: Visit, set_id: str) -> HttpResponse:
    marks = Marks(visit.site, visit.site.set(set_id))
    return visit.page("staff-class", live=marks.live, results=marks.results(), handed_in=marks.handed_in())


@contextmanager
def _results_folder(visit: Visit, live: LiveSet) -> Iterator[Path]:
    """The files that `grader grade` would write. Whoever is still being marked has no score in them."""
    waiting = partial(
        Result, status="ungraded", score=None, max=live.release.points, staff_notes=["is still being marked."]
    )
    results = (
        (live.copy.students[student], marked or waiting(student))
        for student, marked in Marks(visit.site, live).results(patient=True).items()
    )
    with TemporaryDirectory(prefix="grader-") as folder:
        write_class_files(live.release, results, live.notices, Path(folder))
        yield Path(folder)


def report(visit: Visit, set_id: str) -> HttpResponse:
    live = visit.site.set(set_id)
    with _results_folder(visit, live) as results:
        return visit.page("staff-report", live=live, report=body_of((results / "report.html").read_bytes()))


def results_file(visit: Visit, set_id: str, name: str) -> HttpResponse:
    if name not in _DOWNLOADS:
        raise not_found()
    with _results_folder(visit, visit.site.set(set_id)) as results:
        return download(f"{set_id}-{name}", (results / name).read_bytes(), _DOWNLOADS[name])


def lms_gradebook(visit: Visit, set_id: str) -> HttpResponse:
    live, file = visit.site.set(set_id), visit.request.FILES.get("file")
    if not isinstance(file, UploadedFile):
        raise InputError("Choose the gradebook that you exported from your LMS.")
    with _results_folder(visit, live) as folder:
        template, filled = folder / "your file", folder / "filled.csv"
        template.write_bytes(file.read())
        release, results = freeze(live, folder / "results.jsonl")
        try:
            exported = export_gradebook(release, results, template, filled, visit.field("column") or None)
        except InputError as error:
            raise InputError(str(error).replace(str(template), "Your file")) from error
        return visit.page(
            "staff-lms", live=live, exported=exported, content=b64encode(filled.read_bytes()).decode()
        )


def student(visit: Visit, set_id: str) -> HttpResponse:
    who, problem = visit.request.GET.get("id", ""), ""
    live = visit.site.set(set_id, who)
    if visit.is_post:
        try:
            what = _change(visit, live, who)
        except InputError as error:
            problem = str(error)
        else:
            reason = visit.field("reason").replace("\0", "")
            Change.objects.create(set_id=set_id, student=who, time=visit.now, what=what, reason=reason)
            return redirect(address("staff-student", set_id, id=who))
    return visit.page(
        "staff-student",
        status=400 if problem else 200,
        problem=problem,
        sent=visit.request.POST,
        sheet=live.copy.sheet(who),
        link=accounts.link(visit.site, who),
        changes=Change.objects.filter(set_id=set_id, student=who).order_by("id"),
        **progress(visit, live, who),
    )


def sheet(visit: Visit, set_id: str) -> HttpResponse:
    who = visit.request.GET.get("id", "")
    live = visit.site.set(set_id, who)
    return visit.page("solutions", live=live, sheet=live.copy.sheet(who))


def _change(visit: Visit, live: LiveSet, who: str) -> str:
    action, reason = visit.field("action"), visit.field("reason")
    if action == "revoke":
        accounts.revoke(who)
        return "Link revoked"
    if live.set_file is None:
        raise InputError(f"Extensions and overrides are kept beside the set file. {' '.join(live.notices)}")
    with visit.site.editing_policy:
        tables = Adjustments(live.set_file, live.release, live.copy.students[who])
        match action:
            case "extend":
                return tables.extend(due=visit.field("due"), days=visit.field("days"), reason=reason)
            case "withdraw-extension":
                return tables.withdraw_extension(reason=reason)
            case "override":
                return tables.override(part=visit.field("part"), score=visit.field("score"), reason=reason)
            case "withdraw-override":
                return tables.withdraw_override(part=visit.field("part"), reason=reason)
    raise InputError("The form names no known action.")


def regrade(visit: Visit, set_id: str) -> HttpResponse:
    live = visit.site.set(set_id)
    if visit.is_post:
        awards = {
            question.number: visit.field(f"question-{question.number}") for question in live.release.questions
        }
        regrade_preview.start(visit.site, live, awards)
        return redirect("staff-regrade", set_id)
    preview = visit.site.regrade_previews.get(set_id)
    results = f"exported/{set_folders([live])[0][1]}/results"
    commands = [
        ["grader", "staff", "export", str(visit.site.config.data), "--out", "exported"],
        [
            "grader",
            "regrade",
            str(live.release.root),
            results,
            *(preview.options if preview else []),
            "--apply",
        ],
    ]
    return visit.page(
        "staff-regrade", live=live, preview=preview, commands="\n".join(map(shlex.join, commands))
    )
