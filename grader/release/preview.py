"""A sample sheet with its worked solutions, before anything is frozen."""

from pathlib import Path

from grader.files import write_atomic
from grader.garbage import rare_collections
from grader.release.handouts.folders import sheet_page
from grader.release.plan import plan_questions
from grader.release.problem_set import ProblemSet
from grader.release.sheet import Enrolment, IssuedQuestion, Sheet


@rare_collections()
def preview(set_file: Path, out: Path, seed: int, bank: Path | None, device: str) -> list[Path]:
    problem_set = ProblemSet(set_file)
    questions = []
    for planned in plan_questions(problem_set, bank, device):
        deal = planned.dealer.deal(f"preview/{seed}/{planned.question.id}")
        variants = planned.confirmed([deal])
        questions.append(IssuedQuestion(planned.question, variants[deal.digest]))
    nobody = Enrolment("preview", "Sample sheet", "", f"PREVIEW-{seed}", "")
    sheet = Sheet(problem_set.id, problem_set.title, nobody, questions)
    pages = {
        out / "preview.html": sheet_page(sheet),
        out / "preview-solutions.html": sheet_page(sheet, solutions=True),
    }
    out.mkdir(parents=True, exist_ok=True)
    for path, page in pages.items():
        write_atomic(path, page)
    return list(pages)
