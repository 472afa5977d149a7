"""Labels that show how far a piece of work has come."""


class StepProgressLabel:
    """A label that shows how many steps of a known total are done. The caller increments `done_count`."""

    def __init__(self, description: str, total: int) -> None:
        self._description = description
        self._total = total
        self.done_count = 0

    def __str__(self) -> str:
        return f"{self._description}, {self.done_count:,} of {self._total:,} done"


class ByteProgressLabel:
    """A label with a bar that shows how much of a known number of bytes has been read."""

    _BAR_WIDTH = 20

    def __init__(self, description: str, total: int) -> None:
        self._description = description
        self._total = max(total, 1)
        self._bytes_read = 0

    def advance(self, size: int) -> None:
        """Count `size` more bytes as read."""
        self._bytes_read += size

    def __str__(self) -> str:
        share = min(self._bytes_read / self._total, 1)
        bar = ("#" * int(share * self._BAR_WIDTH)).ljust(self._BAR_WIDTH, "-")
        return f"{self._description} [{bar}] {share:.0%} of {self._total / 1e6:,.0f} MB"
