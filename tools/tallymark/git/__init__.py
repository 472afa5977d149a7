"""Git repositories, and their files on disk or at a commit. No other package imports GitPython."""
