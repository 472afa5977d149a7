"""One module a rule: from a record and facts to findings, with no disk, git, clock or print."""
