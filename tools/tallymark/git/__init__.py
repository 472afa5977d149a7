"""Repositories, and their trees on disk or at a commit. The one importer of GitPython."""
