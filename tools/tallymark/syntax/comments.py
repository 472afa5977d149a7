"""Find the comments of a source file or a file of settings, in the language that its name implies."""

import re

from tallymark.syntax.file_roles import get_extension

# The kinds of comment. Each matches a text such as the one beside it.
_HASH = r"(?<!\S)(?!\A#!)#.*"  # `# why`, but not the `#b` of `a#b`, or a first line such as `#!/bin/sh`.
_SLASHES = r"(?<!:)//.*"  # `// why`, but not the end of `https://example.com`.
_BLOCK = r"(?<![\w*/.])/\*(?s:.*?)(?:\*/|\Z)"  # `/* why */`, but not the end of `src/*`.
_MARKUP = r"<!--(?s:.*?)(?:-->|\Z)"  # `<!-- why -->`.
_DASHES = r"(?<!\S)--.*"  # `-- why`.
_SEMICOLON = r"(?<!\S);.*"  # `; why`.
_PERCENT = r"(?<!\\)%.*"  # `% why`.
_REMARK = r"(?im:^@?(?:rem\b|::).*)"  # `REM why`.
# A string on one line, in which nothing starts a comment: `"a # b"`. A quote that is never closed takes the line.
_STRING = r"""(?<!\w)(?:"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?)"""

_COMMENTS_BY_EXTENSIONS = {
    "c cc cjs cpp cs css dart go gradle groovy h hpp java js json json5 jsonc jsx kt kts less mjs mod proto rs sbt "
    "scala scss sol swift ts tsx zig": (_SLASHES, _BLOCK),
    "csproj fsproj htm html markdown md mdx nuspec plist pom props svg targets xml": (_MARKUP,),
    "astro svelte vue": (_MARKUP, _SLASHES, _BLOCK),
    "hcl nix php tf": (_HASH, _SLASHES, _BLOCK),
    "cabal elm hs lua rockspec sql": (_DASHES, _BLOCK),
    "cfg clj conf edn el ini lisp": (_HASH, _SEMICOLON),
    "bib cls erl m sty tex": (_PERCENT,),
    "bat cmd": (_REMARK,),
    "bash mk pl ps1 py r rb sh toml yaml yml zsh": (_HASH,),
    "csv rst tsv": (),
}
_OTHER_COMMENTS = (_HASH, r"(?<!\S)//.*")
# What opens a comment of any kind: `#`, `//` or `<!--`.
_OPENING = r"(?P<opening><!--|//|/\*|--|::|@?(?i:rem)|[#;%])"


def find_comment_around(path: str, text: str, offset: int) -> re.Match[str] | None:
    """Return the comment that an offset is in, whose group `opening` is such as `#`, or None if it is in none."""
    extension = get_extension(path)
    known = (comments for extensions, comments in _COMMENTS_BY_EXTENSIONS.items() if extension in extensions.split())
    comments = next(known, _OTHER_COMMENTS)
    if not comments:
        return None
    pattern = f"(?={_OPENING})(?:{'|'.join(comments)})"
    if _MARKUP not in comments:  # In markup, a quote is mostly prose.
        pattern += f"|{_STRING}"
    for match in re.finditer(pattern, text):
        if match.end() > offset:
            return match if match["opening"] and match.start() <= offset else None
    return None
