"""The parts of the `link` rule that follow renames, and that report imports and symlinks which lead to nothing."""

from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from tallymark.fixes.link_paths import LinkRewriter, format_line_anchor, rewrite_link_path
from tallymark.fixes.paths import rewrite_path
from tallymark.model.facts import Facts, MissingImport
from tallymark.model.findings import Edit, Finding, Place
from tallymark.model.links import LinkTarget
from tallymark.model.record import LinkReference, Record
from tallymark.rules.fix_hints import suggest_fix
from tallymark.syntax.link_targets import split_target
from tallymark.util.regexes import lazy_regex

_FIX_PURPOSE = "to follow the rename"
# Matches a path that can follow an `@`, such as `../docs/style.md` or `./notes`.
_IMPORTABLE_PATH = lazy_regex(r"\.\.?/[\w./+-]+|[\w./+-]+\.\w+")


class LinkFixer:
    """Adds the edits that follow a rename, or that write the anchor of a line, to the findings for broken links."""

    def __init__(self, record: Record, facts: Facts) -> None:
        self._record = record
        self._facts = facts
        self._rewriters: dict[str, LinkRewriter] = {}

    def _get_rewriter(self, path: str) -> LinkRewriter:
        if path not in self._rewriters:
            self._rewriters[path] = LinkRewriter(self._record.documents[path])
        return self._rewriters[path]

    def add_line_edits(self, finding: Finding, reference: LinkReference, target: LinkTarget) -> Finding:
        """Return the finding for a link such as `a.py:129`, with the edits that make it `a.py#L129`."""
        rewriter = self._get_rewriter(reference.place.path)
        link = rewriter.find_link(self._record.to_offset(reference.place), reference.target)
        if not link or "#" in link.target or "?" in link.target:
            return finding
        ending = format_line_anchor(target)
        edits = rewriter.edit_line_suffix(link, target.line_suffix, ending)
        return suggest_fix(self._record, finding, edits, f"to write {ending}")

    def add_edits(self, finding: Finding, reference: LinkReference, target: LinkTarget, new_path: str) -> Finding:
        """Return the finding with the new target, and with its edits if the link can be located."""
        path = reference.place.path
        rewriter = self._get_rewriter(path)
        old_link_path, _ = split_target(reference.target)
        new_link_path = rewrite_link_path(path, old_link_path, new_path)
        if target.root_prefix:
            new_link_path = target.root_prefix + new_path
        finding = replace(finding, actual=new_link_path + unquote(reference.target).removeprefix(old_link_path))
        link = rewriter.find_link(self._record.to_offset(reference.place), reference.target)
        edits = rewriter.edit_target(link, new_link_path) if link else []
        # `stale-path` edits the labels in the documents that it searches, and the words of an entry are history.
        if link and edits and path not in self._facts.statements.documents and path not in self._record.entry_files:
            edits += rewriter.edit_label(link, target.path, new_path)
        return suggest_fix(self._record, finding, edits, _FIX_PURPOSE)


def check_imports(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each import and each symlink of the instruction files that leads to nothing."""
    for item in facts.imports.missing:
        yield _report_missing_import(record, item)
    for path, target in facts.imports.broken_symlinks.items():
        yield Finding(
            rule="link",
            status="fail",
            message=f"this symlink leads to {target}, which is no tracked file or folder",
            place=Place(path),
            hint="point it at a tracked path, or remove it",
            expected=target,
            about=target,
        )


def _report_missing_import(record: Record, item: MissingImport) -> Finding:
    document, span = item.quote
    path = item.paths[0]
    hint = "correct the path, which starts at this file's folder; if it is no import, put it between backticks"
    if item.is_untracked:
        hint = f"run `git add {path}`, or list it in .gitignore if each user has their own"
    finding = Finding(
        rule="link",
        status="fail",
        message=f"the import leads to {path}, which is no tracked file",
        place=document.source.to_place(span.start),
        hint=hint,
        expected=item.quote.text,
        about=item.quote.text,
    )
    if not item.new_path:
        return finding
    finding = replace(finding, message=f"{finding.message}; it was renamed to {item.new_path}")
    replacement = rewrite_path(document.path, item.quote.text, path, item.new_path)
    if not replacement or not _IMPORTABLE_PATH.fullmatch(replacement):
        return finding
    edit = Edit(document.path, *span, replacement)
    return suggest_fix(record, replace(finding, actual=replacement), [edit], _FIX_PURPOSE)
