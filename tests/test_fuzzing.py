import random

import pytest

from fuzzing import READERS, mangled


@pytest.mark.parametrize("name", READERS)
def test_mangled_input_crashes_no_reader(name):
    cases = {mangled(name, random.Random(seed)) for seed in range(200)}
    assert len(cases) > 150
    for data in sorted(cases):
        READERS[name](data)


def test_a_table_row_with_no_cell(repo):
    assert (
        repo.put("LEDGER.md", "| ID | Title |\n|-|-|\n| D1 | One |\n| D2 | Two |\n|\n").check().checked["entries"] == 2
    )
