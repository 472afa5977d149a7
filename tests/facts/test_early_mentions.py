"""A word such as `E8` that a document had before the series E began."""

import pytest

from kit import brief


@pytest.mark.parametrize("is_committed", [True, False])
def test_it_does_not_stop_the_first_entry(blank, is_committed):
    blank.put("LEDGER.md", "# Ledger\n").commit()
    blank.put("README.md", "The E8 lattice is dense.\n").git("add", ".")
    if is_committed:
        blank.commit()
    assert blank.call("new", "E", "The count was wrong").out == "E1\n"


def test_it_stays_a_note_and_a_later_mention_fails(blank):
    blank.put("README.md", "The E8 lattice is dense.\n").push()
    blank.call("new", "E", "The count was wrong")
    blank.push()
    blank.call("new", "E", "So was the sum")
    assert brief(blank.published(), "fail", "note") == ["note reference E8"]
    assert brief(blank.add("See E7.", "README.md").published(), "fail") == ["fail reference E7"]
