"""What one run has open: the repository, its snapshots, its remotes and its checkouts."""
