"""Find out whether a killed writer has left the record half written."""

from tallymark.git.state_files import JOURNAL_FOLDER, locate_state_file
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.session.snapshots import Snapshot
from tallymark.util.text import format_list


def find_half_written_error(snapshot: Snapshot) -> CheckError | None:
    """Return an error if the working tree has a part of a write, or if HEAD was committed from such a tree."""
    repository = snapshot.repository
    is_current = snapshot is snapshot.snapshots.subject and snapshot.commit == repository.head
    if not is_current or not locate_state_file(repository, JOURNAL_FOLDER).exists():
        return None
    from tallymark.session.interrupted_write import InterruptedWrite
    from tallymark.session.write_journal import WriteJournal

    journal = WriteJournal(repository)
    plan = journal.read_plan()
    if not plan:
        return None
    write = InterruptedWrite(journal, plan)
    is_working_tree = snapshot.session.options.rev is None
    is_committed_since = snapshot.commit != plan.head and not write.is_abandoned
    if not write.is_half_written or not (is_working_tree or is_committed_since):
        return None
    files = write.list_files_to_undo() if write.is_abandoned else write.written_files
    paths = [file.path for file in files]
    return CheckError(
        f"an interrupted write has left a part of its changes in {format_list(paths)}",
        "run that command again, or `tallymark fix`: either first finishes or undoes the write",
        Place(paths[0]),
    )
