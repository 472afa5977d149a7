"""The manual's examples, run as they stand. Those whose output it prints are also compared beside their features."""

import re
import shlex
import sys

import pytest

from kit import LEDGER, ROOT, TOKEN, blocks, table
from talking import Talk
from tallymark.commands.registry import COMMANDS, build_command_parser
from tallymark.model.rules import CHECKS_BY_RULE
from tallymark.parse.config import parse_config

PAGES = {path.name: path.read_text("utf-8") for path in sorted(ROOT.glob("docs/*.md"))}
PAGES["../README.md"] = (ROOT / "README.md").read_text("utf-8")


def _with_a_branch_that_took_the_number(repo, forge):
    repo.push()
    forge.clone("log").add("### F3. Theirs").push()
    repo.add("### F3. Ours").commit()


def _with_others_to_verify(repo, forge):
    for name in "ledger", "widget":
        other = forge.create(name).put("LEDGER.md", LEDGER)
        other.commit()
        other.git("tag", "v1.2")
        other.push()
    (forge.folder / "forge/org").rename(forge.folder / "forge/acme")
    forge.bare("log").parent.symlink_to("acme")


def _with_transcripts(repo, forge):
    talk = Talk().run("pytest", "3 passed in 1s").say("All tests pass.").text()
    repo.put("session.jsonl", talk).put(".claude/projects/a/session.jsonl", talk)


def _as_in_the_readme(repo, forge):
    ledger, agents = blocks("../README.md", "markdown")
    _with_transcripts(repo.put("LEDGER.md", ledger).put("AGENTS.md", agents), forge)


# What each page's shell examples start from, beyond a pushed ledger of F1 and F2.
SCENES = {
    "../README.md": _as_in_the_readme,
    "adopting.md": lambda repo, forge: repo.put("LEDGER.md", "".join(f"## ADR {n}. A\n" for n in (1, 2, 3, 4))),
    "audit.md": _with_transcripts,
    "reconcile.md": _with_a_branch_that_took_the_number,
    "seals.md": lambda repo, forge: repo.put("RESEARCH.md", blocks("seals.md", "markdown")[0]),
    "verdicts.md": lambda repo, forge: (
        repo.put("LEDGER.md", blocks("verdicts.md", "markdown")[0]).put("logs/inbox.txt", "").put("logs/june.txt", "")
    ),
    "verify.md": _with_others_to_verify,
}
# These are about this repository, and .ci/run runs them. The pull is there for its conflict.
_NOT_RUN, _FAILS = "python ", "git pull"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")])
def test_each_line_of_shell_succeeds(repo, forge, page, request, monkeypatch):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines() if not line.startswith(_NOT_RUN)]
    if "sandbox" in "".join(lines):
        request.getfixturevalue("bubblewrap")
    SCENES.get(page, lambda *_: None)(repo, forge)
    if page != "reconcile.md":
        repo.push()
    repo.git("branch", "--set-upstream-to", "origin/main")
    monkeypatch.setenv("HOME", str(repo.path))
    monkeypatch.setenv("GIT_EDITOR", "true")
    program = f'tallymark() {{ {shlex.join([sys.executable, str(ROOT / "check_agents.py")])} "$@"; }}\n'
    for line in lines:
        done = repo.run("sh", "-c", program + line)
        assert bool(done.returncode) == line.startswith(_FAILS), f"{line}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", PAGES)
def test_each_command_and_flag_that_a_page_names_exists(page):
    for name, rest in re.findall(r"`tallymark ([a-z-]+)([^`]*)`", PAGES[page]):
        parser = build_command_parser("check" if name.startswith("-") else name)
        while (word := (rest.split() or [""])[0]) and parser._subparsers and word.isalpha():
            parser, rest = parser._subparsers._group_actions[0].choices[word], rest.partition(word)[2]
        assert all(flag in parser.format_help() for flag in re.findall(r"--[a-z][\w-]*", f"{name} {rest}")), (
            name,
            rest,
        )


def test_the_example_of_result_files(blank):
    agents, readme = blocks("results.md", "markdown")
    blank.put("out/scores.csv", blocks("results.md", "csv")[0]).put("AGENTS.md", agents).put("README.md", readme)
    report = blank.published(commands="none")
    assert (report.findings, report.checked["markers"]) == ((), 2)


def test_each_command_is_in_the_manual():
    assert [name for name in COMMANDS if not re.search(f"`(tallymark )?{name}[ `]", PAGES["commands.md"])] == []


def test_each_example_of_settings_is_read():
    examples = [text for page in PAGES if page not in ("ci.md", "hook.md", "forms.md") for text in blocks(page, "yaml")]
    assert len(examples) > 5
    assert all(parse_config(text.encode()).text == text for text in examples)


def test_the_python_example(repo, capsys):
    repo.push()
    exec(blocks("commands.md", "python")[0].replace('"path/to/clone"', repr(str(repo.path))), {})
    assert capsys.readouterr().out == "holds 0\n"


def _find_rule_example(rule):
    """Return the language and the text of the first fenced block in a rule's section of the manual."""
    section = PAGES["rules.md"].partition(f"\n## `{rule}`\n")[2].partition("\n## ")[0]
    example = re.search(r"(?s)```(\w+)\n(.*?)```", section)
    assert example, f"docs/rules.md has no example for `{rule}`"
    return example.groups()


def _edit_a_sealed_section(repo):
    repo.put("RESEARCH.md", blocks("seals.md", "markdown")[0]).push()
    repo.call("seal", "RESEARCH.md#predictions")
    repo.edit("RESEARCH.md", "in May", "in June")


def _delete_a_published_entry(repo):
    repo.edit("LEDGER.md", "### E4. A\n", "### E4. A backup skipped folders\n").push()
    repo.edit("LEDGER.md", "### E4. A backup skipped folders\n", "")


def _make_stale(path, old_text, new_path, new_text):
    """Return a scene that commits the example as CLAUDE.md beside a file, and then replaces that file."""

    def scene(repo):
        example = repo.read("LEDGER.md").partition("# More\n")[2]
        repo.put("CLAUDE.md", example).put(path, old_text).commit()
        repo.git("rm", "--quiet", path)
        repo.put(new_path, new_text)

    return scene


# What a rule's example needs, beyond a ledger of E1 to E4 and a few files. All of it is then committed, and not pushed.
RULE_SCENES = {
    "marker": lambda repo: repo.put("AGENTS.md", table("ID ; VALUE ; COMMAND", "DRV-01 ; 3 ; `echo 3`")),
    "seal": _edit_a_sealed_section,
    "disclosure": lambda repo: repo.edit("LEDGER.md", "### E4.", f"It printed {TOKEN} twice.\n### E4."),
    "fields": lambda repo: repo.add("### E87. It has no Severity"),
    "stale-path": _make_stale("src/parser.py", "x = 1", "src/reader.py", "x = 1"),
    "stale-symbol": _make_stale("src/b.py", "def read_header(): pass", "src/b.py", "def read(): pass"),
    "stale-command": _make_stale("package.json", '{"scripts": {"lint": "eslint"}}', "package.json", "{}"),
    "stale-version": _make_stale(
        "package.json", '{"dependencies": {"react": "^18.3.1"}}', "package.json", '{"dependencies": {"react": "^19"}}'
    ),
    "stale-count": _make_stale("notes.txt", "", "jobs/d", ""),
    "append-only": _delete_a_published_entry,
}


@pytest.mark.parametrize("rule", CHECKS_BY_RULE)
def test_each_rules_example_fails_it(blank, rule):
    """An example is Markdown or settings that fail the rule, or else the finding that its scene must print."""
    language, example = _find_rule_example(rule)
    ledger = "".join(f"### E{number}. A\n" for number in range(1, 5))
    if language == "markdown":
        ledger = example if example.startswith("###") else f"{ledger}\n# More\n\n{example}"
    blank.put("LEDGER.md", ledger).put("tallymark.yaml", example if language == "yaml" else "watch: [entries]\n")
    for name in "jobs/a", "jobs/b", "jobs/c", "requirements.txt", "src/a.py":
        blank.put(name, "requests==2.32.0  # TODO\n")
    RULE_SCENES.get(rule, lambda repo: None)(blank)
    blank.commit()
    network = "offline" if rule == "pin" else "default"  # That example names a page on the internet.
    findings = [finding for finding in blank.check(network=network).findings if finding.rule == rule]
    if language == "text":
        lines = [f"{finding.status} {finding.subject}: {finding.message}" for finding in findings]
        shown_line = re.sub(r"^\S+: ", "", example.splitlines()[0])  # Without its place.
        assert shown_line in [re.sub(r"\b[0-9a-f]{7}\b", "9f2c1ab", line) for line in lines]
    else:
        assert "fail" in [finding.status for finding in findings]
