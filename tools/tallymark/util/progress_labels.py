"""Labels that show how far a piece of work has come."""


class StepProgressLabel:
    """A label for work of a known length. Its text says how far the work has come."""

    def __init__(self, what: str, total: int) -> None:
        self._what, self._total, self.done_count = what, total, 0

    def __str__(self) -> str:
        return f"{self._what}, {self.done_count:,} of {self._total:,} done"


class ByteProgressLabel:
    """A label for reading a known number of bytes."""

    _WIDTH = 20

    def __init__(self, what: str, total: int) -> None:
        self._what, self._total, self._done = what, max(total, 1), 0

    def advance(self, size: int) -> None:
        self._done += size

    def __str__(self) -> str:
        share = min(self._done / self._total, 1)
        bar = ("#" * int(share * self._WIDTH)).ljust(self._WIDTH, "-")
        return f"{self._what} [{bar}] {share:.0%} of {self._total / 1e6:,.0f} MB"
