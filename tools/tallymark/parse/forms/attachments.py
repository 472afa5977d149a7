"""Tell which files of a folder belong to another file's entry: its translations, appendices and assets."""

import posixpath
from collections import defaultdict
from collections.abc import Collection

from tallymark.util.regexes import lazy_regex

# `de`, `zh-CN`, `pt_br`
_LANGUAGE_PATTERN = (
    r"(?:ar|bn|cn|cs|da|de|el|en|es|fa|fi|fr|he|hi|hu|id|it|ja|jp|ko|kr|nl|no|pl|pt|ro|ru|sv|th|tr|tw|uk|vi|zh)"
    r"(?:[-_][A-Za-z]{2,4})?"
)
_LANGUAGE = lazy_regex(_LANGUAGE_PATTERN)
# The end of `0012-title.de`, `0012-title_zh-CN` or `0012-title-fr`.
_LANGUAGE_SUFFIX = lazy_regex(rf"(?:\.[a-z]{{2}}(?:[-_][A-Za-z]{{2,4}})?|[-_]{_LANGUAGE_PATTERN})$")
# `assets`, `_images`, `0012-attachments`
_ASSET_FOLDER = lazy_regex(r"(?i)[0-9]*[-_.]?(?:assets|attachments|images|img|diagrams|figures|appendices)")
# The word in `appendix-a` or `use-queues.annex`, or at the end of `use-queues-diagrams`.
_APPENDIX_WORD = lazy_regex(
    r"(?i)(?<![a-z])(?:(?:appendix|appendices|annex|addendum|supplement)(?![a-z])"
    r"|(?:amendment|attachment|diagram)s?(?:[-_ ]\w{1,2})?$)"
)


def is_in_asset_folder(path: str, folder: str) -> bool:
    """Tell whether a file is in a subfolder such as assets/."""
    *subfolders, _ = path[len(folder) :].split("/")
    return any(map(_ASSET_FOLDER.fullmatch, subfolders))


def is_appendix_name(title_slug: str) -> bool:
    """Tell whether the words of a file's name say that it adds to another file."""
    return _APPENDIX_WORD.search(title_slug) is not None


def find_translations(paths: Collection[str]) -> set[str]:
    """Return the paths that differ from another only by a language. The one with none, or else English, is kept."""
    versions: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        versions[remove_language(path)].append(path)
    translations: set[str] = set()
    for plain_stem, group in versions.items():
        has_other_language = any(posixpath.splitext(path)[0] != plain_stem for path in group)
        if len(group) > 1 and has_other_language:
            translations.update(sorted(group, key=_rank_as_original)[1:])
    return translations


def remove_language(path: str) -> str:
    """Return a path without its extension, its language suffix and any folder that is named for a language."""
    *folders, stem = posixpath.splitext(path)[0].split("/")
    plain_folders = [folder for folder in folders if not _LANGUAGE.fullmatch(folder)]
    return "/".join([*plain_folders, _LANGUAGE_SUFFIX.sub("", stem)])


def _rank_as_original(path: str) -> tuple[bool, bool, str]:
    stem_path, _ = posixpath.splitext(path)
    is_english = "/en/" in f"/{path}" or stem_path.endswith((".en", "_en", "-en"))
    return stem_path != remove_language(path), not is_english, path
