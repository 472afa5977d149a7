"""Say why a link is dead, and what to do about it."""

from collections.abc import Collection
from unicodedata import normalize
from urllib.parse import quote, unquote

from tallymark.fixes.link_paths import format_line_anchor, rewrite_link_path
from tallymark.model.errors import CheckError
from tallymark.model.links import LinkTarget
from tallymark.model.record import LinkReference
from tallymark.syntax.link_targets import split_target, starts_with_host_name
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import find_closest_match, format_count, format_list

_PATH_HINT = "correct the path; it starts at this file's folder, or after a / at the root"
# Matches the start of a path on one machine: `/Users/ann/`, `C:\Users` or `file:///home/ann`.
_MACHINE_PATH = lazy_regex(r"file:|/?[A-Za-z]:[/\\]|/(?:Users|home)/[^/]+/.|~/\.")
# Matches the start of `(https://example.com)` or `[text](https://example.com)`.
_URL_IN_BRACKETS = lazy_regex(r"(?:\[[^\[\]]*+\])?[(\[]https?://")
# Matches the id at the start of `f1-cache` or `adr-0001-queues`.
_LEADING_ID = lazy_regex(r"[a-z]++-?[0-9]++[a-z]?(?=-|$)")
# Matches a character that has no shape, such as a zero-width joiner or the variation selector that an emoji leaves.
_INVISIBLE = lazy_regex(
    "[\u00a0\u00ad\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2060-\u2064\u20e3\u3164\ufe00-\ufe0f\ufeff\uffa0"
    "\U000e0000-\U000e01ef]"
)


def is_machine_path(link: LinkReference) -> bool:
    """Tell whether a link's target is a path on its author's machine."""
    return _MACHINE_PATH.match(unquote(link.target)) is not None


def explain_dead_link(link: LinkReference, target: LinkTarget, should_suggest: bool) -> CheckError:
    """Return the error for a link that is dead, or that names a line as editors do."""
    if _URL_IN_BRACKETS.match(unquote(link.target)):
        error = CheckError("the link's target has a second pair of brackets around its URL", "write [text](URL)")
    elif target.error:
        error = target.error
    elif target.line_suffix:
        error = _explain_line_suffix(target)
    elif target.exists:
        error = _explain_missing_anchor(target, should_suggest)
    else:
        error = _explain_missing_target(link, target)
    if not link.label or link.target.startswith("["):
        return error
    return CheckError(
        error.message, f"{error.hint}; the target is in the definition of [{link.label}]", None, error.status
    )


def _explain_line_suffix(target: LinkTarget) -> CheckError:
    message = f"the link ends in {target.line_suffix}, which an editor follows and a web page does not"
    if target.lacks_anchor:
        message += f"; and {target.path} has {format_count(target.line_count or 0, 'line')}"
        return CheckError(message, "correct the line, and write it as #L and its number", status="note")
    return CheckError(message, f"write {format_line_anchor(target)}", status="note")


def _explain_missing_target(link: LinkReference, target: LinkTarget) -> CheckError:
    if is_machine_path(link):
        message = f"the link leads to {unquote(link.target)}, which is a path on someone's machine"
        return CheckError(message, "write the path from this file's folder")
    message = f"the link leads to {target.path}, which is no tracked file or folder"
    if target.is_untracked:
        return CheckError(message, f"run `git add {target.path}`, or no reader will have it")
    if target.renamed_to:
        hint = "correct the path"
        if target.renamed_to.lacks_anchor:
            hint += f" and the anchor: {_explain_missing_anchor(target.renamed_to, should_suggest=False).message}"
        return CheckError(f"{message}; it was renamed to {target.renamed_to.path}", hint)
    if target.similar_path and normalize("NFC", target.similar_path) == normalize("NFC", target.path):
        message += "; git has that name with its accents encoded another way"
        return CheckError(message, "copy it from `git ls-files`")
    if target.similar_path:
        return CheckError(f"{message}; git has {target.similar_path}", "spell it as git does, letter case and all")
    if target.root_prefix:
        return CheckError(message, f"correct the path after {target.root_prefix}")
    if target.likely_path:
        written_path, _ = split_target(link.target)
        path = rewrite_link_path(link.place.path, written_path, target.likely_path)
        return CheckError(f"{message}; did you mean `{path}`?", _PATH_HINT)
    if starts_with_host_name(link.target):
        return CheckError(f"{message}; as a web address it lacks its scheme", "start it with https://")
    return CheckError(message, _PATH_HINT)


def _explain_missing_anchor(target: LinkTarget, should_suggest: bool) -> CheckError:
    anchor = target.anchor.removeprefix("user-content-")
    if target.has_line_anchor:
        lines = format_count(target.line_count or 0, "line")
        return CheckError(f"the link leads to #{anchor}, but {target.path} has {lines}", "correct it")
    message = f"{target.path} has no anchor #{_show_invisible_characters(anchor)}"
    hint = "an anchor is the heading in lower case, without punctuation and with - for each space"
    if target.site_tool:
        hint = f"write the anchor that {target.site_tool} gives the heading"
    suggestion = _suggest_anchor(anchor, target.anchors or ()) if should_suggest else None
    if suggestion:
        message += f"; did you mean `{_show_invisible_characters(suggestion)}`?"
    if invisible := sorted(set(_INVISIBLE.findall(anchor + (suggestion or "")))):
        names = format_list(
            f"{quote(character)} is the invisible character U+{ord(character):04X}" for character in invisible
        )
        hint = f"{names}, and a link may spell it that way"
    return CheckError(message, hint)


def _show_invisible_characters(anchor: str) -> str:
    """Return an anchor with its invisible characters percent-encoded, so that it can be seen and still be pasted."""
    return _INVISIBLE.sub(lambda match: quote(match[0]), anchor)


def _suggest_anchor(anchor: str, known_anchors: Collection[str]) -> str | None:
    """Return the known anchor that a missing one may mean, or None if none is close."""
    # A heading that was reworded still starts with its id.
    if leading_id := _LEADING_ID.match(anchor.lower()):
        anchors_with_id = [known for known in known_anchors if known.startswith(f"{leading_id[0]}-")]
        if len(anchors_with_id) == 1:
            return anchors_with_id[0]
    return find_closest_match(anchor, sorted(known_anchors))
