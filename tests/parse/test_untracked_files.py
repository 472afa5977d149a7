from kit import LEDGER
from tallymark.git.repository import Repository
from tallymark.git.worktree import WorkingTree
from tallymark.parse.config import read_config
from tallymark.parse.files import parse_document
from tallymark.parse.loader import read_record
from tallymark.parse.untracked_files import include_untracked_record


def test_neither_parsing_nor_including_changes_the_tree(blank):
    blank.put("a.txt", "").commit()
    blank.put("LEDGER.md", LEDGER).put("tallymark.yaml", "timeout: 5\n").put("notes.md", "")
    tracked = WorkingTree(Repository(blank.path))
    config = read_config(tracked)
    with_record = include_untracked_record(tracked, config, parse_document)
    counts = [len(read_record(tree, config, parse_document).entries) for tree in (tracked, with_record)]
    assert (counts, sorted(tracked.files), sorted(with_record.files)) == ([0, 2], ["a.txt"], ["LEDGER.md", "a.txt"])
