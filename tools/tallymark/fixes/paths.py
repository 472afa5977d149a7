"""Rewrite a path in a document after its file or folder was renamed."""

import posixpath

# These would end a code span or a table cell, or would mean something to a shell.
_UNSAFE_CHARACTERS = frozenset("`|<>\"'$;&\\")


def rewrite_path(
    document: str, written: str, old_path: str, new_path: str, is_folder_fixed: bool = False
) -> str | None:
    """Return the new path, as seen from the folder that the old one was written from. Return None if that is unsafe.

    `is_folder_fixed` means that the text cannot name anything outside that folder, as in a drawing of a tree.
    """
    old = old_path.rstrip("/")
    new = new_path.rstrip("/")
    bare = posixpath.normpath(written).lstrip("/")
    document_folder = posixpath.dirname(document)
    from_document = posixpath.relpath(f"/{new}", f"/{document_folder}")
    base = old.removesuffix(bare)
    if bare.startswith("../"):
        replacement = from_document
    elif not f"/{old}".endswith(f"/{bare}"):  # The written path has no extension.
        return None
    elif new.startswith(base):
        replacement = new.removeprefix(base)
    elif is_folder_fixed:
        return None
    else:
        replacement = from_document if base == f"{document_folder}/" else new
    has_new_space = " " in replacement and " " not in written
    if has_new_space or not replacement.isprintable() or not _UNSAFE_CHARACTERS.isdisjoint(replacement):
        return None
    if written.startswith(("./", "/")) and not replacement.startswith("../"):
        replacement = written[: written.index("/") + 1] + replacement
    return f"{replacement}/" if written.endswith("/") else replacement
