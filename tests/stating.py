"""Documents that hold many statements, and what the `stale-*` rules say about them."""

import json


def fail(expected, actual=None):
    return "fail", expected, actual


def note(expected, actual=None):
    return "note", expected, actual


class Page:
    """A document with a section for each case. A case is a text, or a tuple of a text and its findings."""

    def __init__(self, *cases):
        self.text, self.findings = "", []
        for text, *findings in ((case,) if isinstance(case, str) else case for case in cases):
            self.text += "# Notes\n\n"
            for status, expected, actual in findings:
                line = (self.text + text[: text.index(expected)]).count("\n") + 1
                self.findings.append((line, status, expected, actual))
            self.text += f"{text}\n\n"


def check_stale(repo, **options):
    """The findings of the five rules, in the order of the text. A check that could not run fails the test."""
    findings = repo.check(only="stale", **options).findings
    assert not [f.message for f in findings if f.rule == "error"]
    return sorted((f for f in findings if f.rule.startswith("stale-")), key=lambda f: (f.path or "", f.line, f.column))


def list_stale(repo, **options):
    return [(f.line, f.status, f.expected, f.actual) for f in check_stale(repo, **options)]


def list_spans(repo, **options):
    """What each finding quotes, the last commit at which it was true, and the next one."""
    return [(f.expected, *(f.stale_span or ())) for f in check_stale(repo, **options)]


def put_all(repo, paths):
    """Write a file, each with other contents, at each of the paths, which are separated by spaces."""
    for path in paths.split():
        repo.put(path, f"# {path.encode().hex()}\n")
    return repo


def remove(repo, paths):
    for path in paths.split():
        (repo.path / path).unlink()
    return repo


def move(repo, old, new):
    (repo.path / new).parent.mkdir(parents=True, exist_ok=True)
    repo.git("mv", "--", old, new)
    return repo


def package(**fields):
    """The text of a package.json."""
    return json.dumps({"name": "harbor", **fields}, indent=2) + "\n"


# A small project with one statement of each kind, and the change that makes each of them false.
GUIDE = """\
# Harbor

Berths are booked in `app/berth.py`.

Each ship goes through `assign_berth()`.

Run `npm run tides` before a push.

The front end uses Vue 3.

The two cranes in `app/cranes/` share a queue.
"""
ALL_STALE = [
    (3, "fail", "app/berth.py", None),
    (5, "fail", "assign_berth()", None),
    (7, "fail", "npm run tides", None),
    (9, "fail", "3", "4.0.1"),
    (11, "fail", "two", "3"),
]


def make_true(repo):
    put_all(repo, "app/berth.py app/cranes/east.py app/cranes/west.py")
    repo.put("app/ships.py", "def assign_berth():\n    pass\n")
    return repo.put("package.json", package(scripts={"tides": "node t.js"}, dependencies={"vue": "^3.4.0"}))


def make_false(repo):
    put_all(remove(repo, "app/berth.py"), "app/cranes/north.py").put("app/ships.py", "ships = []\n")
    repo.git("add", "app/cranes")  # A file counts once it is tracked.
    return repo.put("package.json", package(scripts={"build": "vite"}, dependencies={"vue": "^4.0.1"}))
