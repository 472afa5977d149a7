"""The benchmark's measurements, and the file that keeps the latest ones for docs/speed.md."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

RESULTS_FILE = Path(__file__).with_name("results.csv")
_COLUMNS = ("part", "work", "seconds", "against", "measured", "unit", "target")


class Measurement(NamedTuple):
    """One result of the benchmark."""

    work: str
    seconds: float | None  # The time that the work took.
    against: str = ""  # What it is compared with.
    measured: float | None = None  # The result of that comparison, or the memory that the work took.
    unit: str = "times"
    target: float | None = None  # The most that `measured` may be.

    @property
    def is_target_missed(self) -> bool:
        return self.measured is not None and self.target is not None and self.measured > self.target

    def to_row(self) -> dict[str, str]:
        """Return its cells in the result file, by column."""
        decimals = 0 if self.unit == "MB" else 2
        return {
            "work": self.work,
            "seconds": "" if self.seconds is None else f"{self.seconds:.2f}",
            "against": self.against,
            "measured": "" if self.measured is None else f"{self.measured:.{decimals}f}",
            "unit": "" if self.measured is None else self.unit,
            "target": "" if self.target is None else f"{self.target:g}",
        }

    def format_line(self) -> str:
        """Return its line in the benchmark's output."""
        row = self.to_row()
        parts = [
            row["seconds"] and f"{row['seconds']} s",
            self.against and f"against {self.against}",
            row["measured"] and f"{row['measured']} {self.unit}",
            row["target"] and f"at most {row['target']}",
        ]
        return f"{self.work}: {', '.join(filter(None, parts))}{'  MISSED' if self.is_target_missed else ''}"


def build_memory_measurement(work: str, megabytes: float, target: float | None = None) -> Measurement:
    """Return the measurement of the peak memory that some work took."""
    return Measurement(f"{work}, in memory", seconds=None, measured=megabytes, unit="MB", target=target)


def save_measurements(part: str, measurements: Sequence[Measurement], part_order: Sequence[str]) -> None:
    """Replace the rows of one part in the result file, and keep those of the other parts."""
    old_lines = RESULTS_FILE.read_text("utf-8").splitlines() if RESULTS_FILE.exists() else []
    rows = [row for row in csv.DictReader(old_lines) if row["part"] != part and row["part"] in part_order]
    rows += ({"part": part, **measurement.to_row()} for measurement in measurements)
    rows.sort(key=lambda row: part_order.index(row["part"]))
    with RESULTS_FILE.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, _COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
