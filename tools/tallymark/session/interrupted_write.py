"""Compare the journal of a killed write with the working tree, and decide whether to finish the write or undo it."""

from tallymark.git import merges
from tallymark.session.write_journal import PlannedFile, WriteJournal, WritePlan


class InterruptedWrite:
    """A write that was killed, and what the user has done to its files since. This changes nothing."""

    def __init__(self, journal: WriteJournal, plan: WritePlan) -> None:
        self.journal = journal
        self.plan = plan
        self._repository = journal.repository
        self._digests = {file.path: journal.read_digest(file.path) for file in plan.files}
        self._statuses = merges.read_statuses(self._repository)
        self._tracked_paths = set(self._repository.git.run_lines("ls-files", "-z"))
        self.written_files = [file for file in plan.files if self._was_written(file)]
        self.unwritten_files = [file for file in plan.files if file not in self.written_files]
        # Whether the user has turned away from the write, as by aborting the merge or restoring one of its files.
        self.is_abandoned = self._has_left_starting_point() or any(map(self._was_reset, plan.files))

    def has_old_contents(self, file: PlannedFile) -> bool:
        """Tell whether a file is as it was before the write."""
        return self._digests[file.path] == file.old_digest

    def has_new_contents(self, file: PlannedFile) -> bool:
        """Tell whether a file is as the write meant it to be."""
        return self._digests[file.path] == file.new_digest

    @property
    def should_finish(self) -> bool:
        """Whether the write was complete, or the user has built on it. Any other is undone, and can be run again."""
        if self.is_abandoned:
            return False
        is_complete = not self.unwritten_files and not self.plan.digests_to_stage
        return is_complete or any(map(self._is_built_on, self.written_files))

    @property
    def is_half_written(self) -> bool:
        """Whether the working tree has a part of the write, and not all of it."""
        if self.is_abandoned:
            return bool(self.list_files_to_undo())
        return bool(self.written_files and self.unwritten_files)

    def list_files_to_undo(self) -> list[PlannedFile]:
        """Return the files that are as the write left them. Skip those that the user has staged or committed."""
        return [
            file
            for file in self.written_files
            if self.has_new_contents(file) and (file.is_only_copy or self._is_unstaged(file))
        ]

    def list_files_changed_by_user(self) -> list[PlannedFile]:
        """Return the written files that cannot be undone, apart from those that the user has reset."""
        files_to_undo = self.list_files_to_undo()
        return [
            file
            for file in self.written_files
            if file not in files_to_undo
            and not self.has_old_contents(file)
            and not (self.is_abandoned and self._is_committed(file))
        ]

    def _was_written(self, file: PlannedFile) -> bool:
        if self.has_new_contents(file):
            return True
        return not file.is_removal and not self.journal.get_new_copy(file.path).exists()

    def _has_left_starting_point(self) -> bool:
        """Tell whether the merge was aborted, or HEAD has gone anywhere but forward."""
        repository = self._repository
        old_head = self.plan.head
        if repository.head == old_head:
            return merges.list_commits_being_merged(repository, is_conflicted=False) != self.plan.merged_commits
        if old_head is None:
            return False
        return not (
            repository.head
            and repository.resolve_commit(old_head)
            and repository.is_ancestor(old_head, repository.head)
        )

    def _was_reset(self, file: PlannedFile) -> bool:
        """Tell whether a file has gone back to its contents from before the write, or to those of HEAD."""
        if self.has_new_contents(file):
            return False
        if self.has_old_contents(file):
            return file in self.written_files
        return self._repository.head == self.plan.head and self._is_committed(file)

    def _is_built_on(self, file: PlannedFile) -> bool:
        """Tell whether the user has staged, committed or edited a written file."""
        if self.has_new_contents(file):
            return not self._is_unstaged(file) and (not file.is_removal or file.path in self._statuses)
        # A merge that is over may have been aborted, and then the edit was not made to what was written.
        is_merge_over = bool(self.plan.merged_commits) and self._repository.head != self.plan.head
        return not is_merge_over and not self._is_committed(file)

    def _is_unstaged(self, file: PlannedFile) -> bool:
        """Tell whether a file differs from the index."""
        if status := self._statuses.get(file.path):
            return status[1] != " "
        # Git gives no status for a file that it ignores.
        return self._digests[file.path] is not None and file.path not in self._tracked_paths

    def _is_committed(self, file: PlannedFile) -> bool:
        """Tell whether a file is as HEAD has it."""
        return file.path not in self._statuses and not self._is_unstaged(file)
