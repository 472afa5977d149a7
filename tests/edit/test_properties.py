"""Any sequence of writers leaves a record that holds, with all its words and all its other bytes."""

import json
import os
import random
import re

import pytest

from kit import brief, table

# With the last three, git cuts a rebased change in two.
SEEDS = sorted({*range(int(os.environ.get("TALLYMARK_SEEDS", 4))), 83, 88, 175})
AWKWARD = [
    *(
        "|",
        "<!--",
        "-->",
        "`",
        "```",
        "~~~",
        "**",
        "*",
        "_",
        "#",
        "\\",
        "[",
        "]",
        "<script>",
        "&amp;",
        "é",
        "日本",
        "\x1b[2J",
    ),
    *("RETRACTED.", "3<!--=DRV-01-->", "F1", "$(false)", "---", "=======", "<<<<<<< HEAD", "**Status:** retracted"),
    *("### F1. No entry", "## Citations", "**Amends:** F1", "Supersedes F1", "| ID | VALUE | COMMAND |\n|-|-|-|"),
    *("Status: retracted", "> quote", "- item", "    code", "[x]: y", "```yaml\nstatus: retracted\n```"),
]
STYLES = [
    ("### {id}. {title}\n**Severity:** low\n", "\n"),
    ("## {id} — {title}\n\n- **Severity**: low\n- Status: open\n\nsome words\n", "\n---\n\n"),
    ("#### {id}: {title}\n```yaml\nseverity: low\n```\nSome words.\n", "\n"),
    ("### {id}. {title}\n", "\n"),
]
COUNTS = re.compile(rb"^\| DRV-|<!--=DRV|^- Status: ")


class Author:
    """`words` has the tags that each entry was given, by the tag in its title."""

    def __init__(self, seed, clone, words, name):
        self.random, self.clone, self.words, self.name, self.serial = (
            random.Random(f"{seed}{name}"),
            clone,
            words,
            name,
            0,
        )

    def tag(self):
        self.serial += 1
        return f"{self.name}{'abcdefghijklmnopqrstuvwxyz'[self.serial % 26] * (1 + self.serial // 26)}q"

    def text(self, joints):
        parts = [tag := self.tag(), *self.random.sample(AWKWARD, self.random.randrange(3))]
        self.random.shuffle(parts)
        return tag, "".join(part + self.random.choice(joints) for part in parts)

    def step(self):
        before, roll = self.clone.files(), self.random.random()
        if roll < 0.6:
            self.new()
        elif roll < 0.75:
            ids = sorted(entries(self.clone), key=lambda id: int(id[1:]))
            older, newer = sorted(self.random.sample(range(len(ids)), 2))
            verb = self.random.choice(["amends", "supersedes", "retracts"])
            said = self.clone.call("relate", ids[newer], verb, ids[older], f"--because={self.text(' ')[1]}", exit=None)
            assert said.exit == 0 or "cycle" in said.err, said.err
        elif roll < 0.85:
            self.clone.put(f"src/{self.tag()}.py", "").git("add", "src")
            self.clone.call("fix")
        else:
            return self.refer()
        return assert_kept(before, self.clone)

    def new(self):
        (title, typed), (body, long), (field, value) = self.text(" "), self.text([" ", "\n", "\n\n"]), self.text(" ")
        argv = ["new", f"--body={long}", f"--field=Severity={value}"]
        if self.random.random() < 0.4:
            argv += (
                self.random.choice(["--amends", "--supersedes", "--retracts"]),
                self.random.choice(sorted(entries(self.clone))),
            )
            argv += self.random.choice([["--because", "the same reason"], [f"--because={self.text(' ')[1]}"]])
        self.clone.call(*argv, "--", self.random.choice("FFFG"), typed)
        self.words[title] = [body, field]

    def refer(self):
        """A line that says which title an id had when it was written."""
        id, (title, _) = self.random.choice(sorted(entries(self.clone).items()))
        name, tag = f"{self.name}.md", re.search(r"[a-z]+q", title)[0]
        before = self.clone.read(name) if (self.clone.path / name).exists() else ""
        self.clone.put(name, f"{before}{tag} is {id}\n\n").git("add", name)


def assert_kept(before, clone):
    """Each line that holds no count and no status is still there, byte for byte and in its order."""
    after = clone.files()
    for path, data in before.items():
        kept, lines = iter(after[path].splitlines(keepends=True)), data.splitlines(keepends=True)
        assert all(line in kept for line in lines[: None if data.endswith(b"\n") else -1] if not COUNTS.search(line))


def entries(clone):
    found = json.loads(clone.call("list", "--format", "json").out)["entries"]
    assert len({entry["id"] for entry in found}) == len(found)
    return {entry["id"]: (entry["title"], entry["text"]) for entry in found}


def start(repo, seed):
    choose = random.Random(seed)
    form, gap = STYLES[seed % len(STYLES)]
    texts = [form.format(id=f"F{number}", title=title) for number, title in ((1, "oneq"), (2, "twoq"), (3, "threeq"))]
    ledger = (
        "# Ledger\n\n" + gap.join(texts[:: choose.choice([1, 1, -1])]) + choose.choice(["", "\n# Notes\n\nText.\n"])
    )
    rows = [
        "ID ; VALUE ; COMMAND",
        "DRV-01 ; 3 ; `tallymark count entries`",
        "DRV-02 ; **3** ; `grep -c '^#* F[0-9]' LEDGER.md`",
        "DRV-03 ; 2 ; `git ls-tree -r HEAD src | wc -l`",
    ]
    files = {
        "LEDGER.md": choose.choice(["", "\ufeff"]) + choose.choice([ledger, ledger.rstrip()]),
        "AGENTS.md": table(*rows),
        "README.md": "Three<!--=DRV-01--> entries stand.\n\nOf 2<!--=DRV-03--> files.\n",
        "tallymark.yaml": "append-only: text\n",
    }
    ending = "\r\n" if seed % 2 != seed // 4 % 2 else "\n"
    for name, text in files.items():
        repo.put(name, text.replace("\n", ending))
    repo.push()
    return ending.encode()


def assert_whole(clone, words, ending):
    found = entries(clone)
    for title, tags in words.items():
        (text,) = (text for heading, text in found.values() if re.search(rf"(?<![a-z]){title}", heading))
        assert all(tag in text for tag in tags)
    assert len(found) == len(words) + 3
    for name, data in clone.files().items():
        if name in ("LEDGER.md", "AGENTS.md", "README.md"):
            assert not re.search(rb"[\r\n]", data.replace(ending, b""))
        for tag, id in re.findall(r"(?m)^(\w+) is (\w+)$", data.decode()):
            assert tag in found[id][0]
    assert brief(clone.published()) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_any_sequence_of_writers(repo, seed):
    ending, words = start(repo, seed), {}
    author = Author(seed, repo, words, "a")
    for _ in range(6):
        author.step()
        if author.random.random() < 0.3:
            assert brief(repo.published()) == []
    assert_whole(repo, words, ending)


@pytest.mark.parametrize("how", ["merge", "rebase"])
@pytest.mark.parametrize("seed", SEEDS)
def test_any_two_branches(repo, forge, seed, how):
    ending, words = start(repo, seed), {}
    other = forge.clone("log")
    for author in (Author(seed, other, words, "t"), Author(seed, repo, words, "o")):
        author.new()
        for _ in range(4):
            author.clone.commit()
            author.step()
        author.clone.commit()
    other.push()
    published = entries(other)
    stopped = repo.run(
        "git", "pull", "--rebase" if how == "rebase" else "--no-rebase", "--no-edit", "origin", "main"
    ).returncode
    while stopped:
        repo.call("reconcile")
        finish = ("rebase", "--continue") if how == "rebase" else ("commit", "--no-edit")
        stopped = repo.run("git", "-c", "core.editor=true", *finish).returncode
    repo.call("reconcile")
    settled = repo.files()
    assert repo.call("reconcile").out.endswith("nothing to reconcile\n")
    assert repo.files() == settled
    assert_kept(other.files(), repo)
    assert all(entries(repo)[id][0] == title for id, (title, _) in published.items())
    if repo.git("status", "--porcelain"):
        repo.git("commit", "--amend", "--no-edit", "--allow-empty")
    assert brief(repo.check(), "fail") == []
    assert_whole(repo, words, ending)
