"""The part of the benchmark that times `tallymark sql` on a large result file."""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.records import commit_all, create_repository
from benchmarks.results import Measurement
from benchmarks.timing import Program, build_installed_program, measure_programs

_ROW_COUNT = 1_000_000
_PLAIN_LOAD = """
import csv, sqlite3
with open("runs.csv", newline="", encoding="utf-8") as file:
    rows = csv.reader(file)
    database = sqlite3.connect(":memory:")
    database.execute(f"create table runs ({', '.join(next(rows))})")
    database.executemany("insert into runs values (?, ?, ?, ?)", rows)
"""
_QUERIES = {
    "the best row": "select * from runs order by f1 desc limit 1",
    "a mean for each group": "select model, avg(f1) from runs group by model",
}


def measure_sql(scratch: Path) -> Iterator[Measurement]:
    """Compare queries of a CSV file with loading it through the standard library alone."""
    folder = create_repository(scratch / "record")
    chance = random.Random(1)
    with (folder / "runs.csv").open("w", encoding="utf-8") as file:
        file.write("run,model,f1,seconds\n")
        for run in range(_ROW_COUNT):
            file.write(f"{run},model-{run % 20},{chance.random():.4f},{chance.uniform(1, 900):.1f}\n")
    commit_all(folder, "runs")
    programs = [build_installed_program(folder, "tallymark", "sql", query, "runs.csv") for query in _QUERIES.values()]
    plain_load = Program(folder, [sys.executable, "-c", _PLAIN_LOAD])
    plain, *queries = (cost.seconds for cost in measure_programs([plain_load, *programs], rounds=5))
    for name, seconds in zip(_QUERIES, queries, strict=True):
        against = f"loading it with csv and sqlite3, {plain:.2f} s"
        yield Measurement(f"`sql` for {name} of {_ROW_COUNT:,} rows", seconds, against, seconds / plain, target=3)
