"""One record of three entries in each layout. `said` adds a line to an entry, such as a relation."""

from typing import NamedTuple

TITLES = ("Use queues", "Use streams", "Use batches")
DAYS = ("2026-03-01", "2026-03-02", "2026-03-02")


class Layout(NamedTuple):
    """`file` and `entry` are templates, and `name` is how the record's own text names an entry."""

    origin: str
    file: str
    entry: str
    id: str
    name: str
    opening: str = ""

    def _filled(self, template, number, line=""):
        title, day = TITLES[number - 1], DAYS[number - 1]
        slug, compact = title.lower().replace(" ", "-"), day.replace("-", "")
        return template.format(n=number, title=title, day=day, compact=compact, slug=slug, line=line)

    @property
    def series(self):
        return self.id.partition("{")[0].rstrip("-0") or "ADR"

    def id_of(self, number):
        return self._filled(self.id, number)

    def name_of(self, number):
        return self._filled(self.name, number)

    def path_of(self, number):
        return self._filled(self.file, number)

    def files(self, said=None, numbers=(1, 2, 3)):
        files = {}
        for number in numbers:
            line, path = (said or {}).get(number, ""), self.path_of(number)
            line += "\n" * bool(line and not self.entry.startswith("|"))
            files[path] = files.get(path, self.opening) + self._filled(self.entry, number, line)
        return files

    def write(self, repo, said=None, numbers=(1, 2, 3), settings=""):
        for number in (1, 2, 3):
            (repo.path / self.path_of(number)).unlink(missing_ok=True)
        for path, text in self.files(said, numbers).items():
            repo.put(path, text)
        return repo.put("tallymark.yaml", f"entries: [{self.origin}]\n{settings}")


_BODY = "It is simple to run, and the team knows it well."
_LOG, _TITLE = "notes/log.md", "# Log\n"

LAYOUTS = {
    "ids": Layout(
        _LOG,
        _LOG,
        f"\n## D-00{{n}} — {{title}}\n\n- Status: accepted\n{{line}}\n{_BODY}\n",
        "D-00{n}",
        "D-00{n}",
        _TITLE,
    ),
    "numbers": Layout(
        _LOG, _LOG, f"\n### {{n}} — {{title}}\nStatus: accepted.\n{{line}}\n{_BODY}\n", "{n}", "decision {n}", _TITLE
    ),
    "dates": Layout(
        _LOG,
        _LOG,
        f"\n## {{day}} — {{title}}\n\n**Status:** accepted\n{{line}}\n{_BODY}\n",
        "{day}-{slug}",
        "[it](#{day}--{slug})",
        _TITLE,
    ),
    "dates last": Layout(
        _LOG,
        _LOG,
        f"\n## {{title}} ({{day}})\n\n**Status.** accepted\n{{line}}\n{_BODY}\n",
        "{day}-{slug}",
        "[it](#{slug}-{day})",
        _TITLE,
    ),
    "lead-ins": Layout(
        _LOG, _LOG, f"\n**E{{n}} — {{title}}.** {_BODY}\n**Status:** accepted\n{{line}}", "E{n}", "E{n}", _TITLE
    ),
    "dated lead-ins": Layout(
        _LOG,
        _LOG,
        f"\n**{{day}} · {{title}}.** {_BODY}\n**Status:** accepted\n{{line}}",
        "{day}-{slug}",
        "{day} ({title})",
        _TITLE,
    ),
    "rows": Layout(
        _LOG,
        _LOG,
        f"| D00{{n}} | {{title}} | accepted | {_BODY} {{line}} |\n",
        "D00{n}",
        "D00{n}",
        f"{_TITLE}\n| # | Decision | Status | Why |\n| --- | --- | --- | --- |\n",
    ),
    "adr-tools": Layout(
        "doc/adr",
        "doc/adr/000{n}-{slug}.md",
        f"# {{n}}. {{title}}\n\nDate: {{day}}\n\n## Status\n\nAccepted\n\n{{line}}\n## Context\n\n{_BODY}\n",
        "000{n}",
        "[{n}. {title}](000{n}-{slug}.md)",
    ),
    "madr": Layout(
        "docs/decisions",
        "docs/decisions/000{n}-{slug}.md",
        "---\nparent: Decisions\nnav_order: {n}\nstatus: accepted\n---\n"
        f"# {{title}}\n\n{{line}}\n## Context\n\n{_BODY}\n",
        "000{n}",
        "ADR-000{n}",
    ),
    "log4brains": Layout(
        "docs/adr",
        "docs/adr/{compact}-{slug}.md",
        f"# {{title}}\n\n- Status: accepted\n- Date: {{day}}\n\n{{line}}\n## Context\n\n{_BODY}\n",
        "{compact}-{slug}",
        "[it]({compact}-{slug}.md)",
    ),
    "prefixed": Layout(
        "adr",
        "adr/ADR-00{n}-{slug}.md",
        f"# ADR 00{{n}}: {{title}}\n\n**Status:** Accepted\n{{line}}\n## Context\n\n{_BODY}\n",
        "ADR-00{n}",
        "ADR #{n}",
    ),
}
NUMBERED = [name for name, layout in LAYOUTS.items() if "{n}" in layout.id]
