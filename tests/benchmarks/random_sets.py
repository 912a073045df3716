"""CPU time for each student, on sets of five written questions drawn at random, through the command.

    python -m tests.benchmarks.random_sets [--sets 21] [--students 400] [--seed 0]

A time is that of the whole class, less that of a class of one, over the other students.
"""

import argparse
import statistics
import tempfile
from contextlib import chdir
from pathlib import Path

from tests.benchmarks.classes import answer, random_set, write_course
from tests.benchmarks.cost import GRADER, cost


def seconds_to_generate_and_mark(exercises, size):
    with tempfile.TemporaryDirectory() as scratch:
        write_course(Path(scratch, "course"), exercises, size)
        with chdir(Path(scratch, "course")):
            generate, _ = cost(*GRADER, "generate", "set.toml", "--roster", "roster.csv", "--out", "release")
            answer(Path("release"), Path("inbox"))
            mark, _ = cost(*GRADER, "grade", "release", "inbox", "--out", "results")
    return generate, mark


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=21)
    parser.add_argument("--students", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("generate     mark  (ms a student)")
    rows = []
    for number in range(options.sets):
        exercises = random_set(f"{options.seed}/{number}")
        one, everyone = (seconds_to_generate_and_mark(exercises, size) for size in (1, options.students))
        rows.append([1000 * (b - a) / (options.students - 1) for a, b in zip(one, everyone, strict=True)])
        print(f"{rows[-1][0]:8.2f} {rows[-1][1]:8.2f}  {' '.join(exercises)}", flush=True)
    for name, summary in {"median": statistics.median, "least": min, "most": max}.items():
        generate, mark = map(summary, zip(*rows, strict=True))
        print(f"{generate:8.2f} {mark:8.2f}  {name}")


if __name__ == "__main__":
    main()
