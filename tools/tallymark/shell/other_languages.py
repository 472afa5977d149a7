"""Find the folders and the files that code in another language uses, such as the Python after `python -c`."""

from tallymark.util.regexes import lazy_regex

# Code that lists a folder. A group has the folder, or the start of a glob, if that is written out.
_LISTING = lazy_regex(
    # `Path("jobs").iterdir(`
    r"""Path\(["'](?P<receiver>[\w./-]*+)["']\)\.(?:iterdir|r?glob|walk)\("""
    # `os.listdir("jobs")`, `glob.glob("jobs/*.sh")` or `Dir["jobs/*"]`
    r"""|(?:\b(?:listdir|scandir|os\.walk|readdir(?:Sync)?|globSync|(?:glob|Dir)\.i?glob)\(|\bDir\[)"""
    r"""["'](?P<argument>[\w./-]*/|[\w./-]++(?=["']\s*+[,)]))"""
    # `folder.rglob(pattern)`, `File::Find` or `system("ls jobs")`
    r"""|(?:\b(?:listdir|scandir|iterdir|[ir]?glob|globSync|os\.walk|opendir|readdir(?:Sync)?)(?:\(| ["'])"""
    r"""|\bDir[\[.]|File::Find|["'`](?:ls|find|du|rg|grep -r\w*)(?:["'`]| [-.]| [\w./*-]++["'`]| \S++ [-|]))"""
)
# A string that may be a path: `"data/rows.csv"`.
_PATH_STRING = lazy_regex(r"""["']([\w./-]++)["']""")


def find_path_strings(code: str) -> set[str]:
    """Return the strings in code that may be paths."""
    return set(_PATH_STRING.findall(code))


def find_listed_folders(code: str) -> set[str]:
    """Return the folders that code is seen to list. One that cannot be told is given as `.`."""
    return {match["receiver"] or match["argument"] or "." for match in _LISTING.finditer(code)}
