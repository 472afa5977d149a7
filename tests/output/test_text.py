import io
import os
import sys
import time

import pytest

from tallymark import Finding, Place, Report
from tallymark.output import text
from tallymark.output.progress import ProgressDisplay


def test_a_finding_has_its_place_its_line_and_its_remedy():
    stale = Finding(
        "claim",
        "fail",
        "says 1, gives 2",
        Place("A.md", 14, 9),
        "DRV-02",
        "write 2",
        source="| DRV-02 | 1 |",
        related=(Place("B.md", 3, 1),),
    )
    checked = dict(Report(()).checked, entries=1, citations=3, repositories=2)
    assert text.render([Report((stale, Finding("pin", "skip", "not read")), checked=checked)]) == (
        "A.md:14:9: fail claim DRV-02: says 1, gives 2\n"
        "   14 | | DRV-02 | 1 |\n"
        "      = see also B.md:3\n"
        "      = write 2\n\n"
        "skip pin: not read\n\n"
        "1 entry, 3 citations in 2 repositories\n"
        "fails: 1 failure, 1 skipped\n"
    )


def test_a_records_text_stays_text():
    hostile = "\x1b[2J\r\n::error::x ##[group] \u202e"
    shown = text.render(
        [Report((Finding("link", "fail", hostile, Place("::a.md", 1, 1), hostile, hostile, source=hostile),))]
    )
    assert not {"\x1b", "\r", "\u202e"} & set(shown)
    assert "##[" not in shown
    assert not any(line.lstrip().startswith("::") for line in shown.split("\n"))


def test_a_long_line_is_cut_around_the_column():
    shown = text.render(
        [Report((Finding("link", "fail", "m", Place("a", 1, 5001), source="a" * 5000 + "HERE" + "b" * 5000),))]
    )
    assert "aHEREb" in shown
    assert len(shown) < 300


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(repo, no_color, coloured):
    repo.push()
    screen, terminal = os.openpty()
    repo.cli(capture_output=False, stdout=terminal, env={**os.environ, "TERM": "xterm", "NO_COLOR": no_color})
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert (b"holds" in shown, b"\x1b[" in shown) == (True, coloured)


def test_only_slow_work_is_announced():
    log = io.StringIO()
    with ProgressDisplay(log) as progress:
        with progress.watch("quick"):
            pass
        with progress.watch("slow"):
            for _ in range(200):
                time.sleep(0 if log.getvalue() else 0.05)
    assert log.getvalue() == "waiting for slow\n"
