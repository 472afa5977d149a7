"""A team works on one record. After each step its author, the hook, CI and a reader agree, and nothing is lost."""

import os
import random
import re
import shutil
from itertools import count

import pytest

from kit import Clone, brief, table

SEEDS = range(int(os.environ.get("TALLYMARK_SEEDS", 2)))
GOOD_STEPS = ("write_on_main", "write_at_once", "open_topic", "squash_topic", "rebase_topic", "merge_topic")
BAD_STEPS = ("delete_entry", "reword_entry", "fix_typo", "move_tag", "drop_cited_commit", "rewind_main")
# `### F3. wordc`, with all that follows it up to the next heading.
ENTRY = re.compile(r"(?ms)^### (F[0-9]+)\. (\w+)\n.*?(?=^### |\Z)")


class Member(Clone):
    """A clone on a machine of its own, which has its own cache."""

    def __init__(self, clone, monkeypatch):
        super().__init__(clone.path)
        self.monkeypatch = monkeypatch

    def sit_down(self):
        self.monkeypatch.setenv("XDG_CACHE_HOME", f"{self.path}-cache")
        return self

    def judge(self, **options):
        """The findings that decide the verdict."""
        return sorted(set(brief(self.sit_down().check(**options))))

    def ids(self):
        """The id of each entry, by its title."""
        found = ENTRY.findall(self.read("LEDGER.md"))
        assert len(found) == len({id for id, _ in found}) == len({title for _, title in found})
        return {title: id for id, title in found}

    def mentions(self):
        """Each title with the id that a note gives it."""
        notes = "".join(data.decode() for path, data in self.files().items() if path.startswith("notes/"))
        return set(re.findall(r"(?m)^(\w+) is (F[0-9]+)$", notes))

    def join(self, *command):
        """Merge or rebase, and reconcile wherever git stops."""
        is_rebase = command[0] == "rebase"
        stopped = self.run("git", *command).returncode or "--squash" in command
        while stopped:
            self.call("reconcile")
            ending = ("rebase", "--continue") if is_rebase else ("commit", "--no-edit")
            stopped = self.run("git", *ending).returncode
            assert is_rebase or not stopped


class Team:
    def __init__(self, seed, repo, forge, monkeypatch):
        self.random, self.forge, self.monkeypatch, self.serial = random.Random(seed), forge, monkeypatch, count()
        monkeypatch.setenv("GIT_EDITOR", "true")
        self.widget = forge.create("widget")
        self.pinned = self.widget.push()
        self.tag_widget(self.pinned)
        pin = f"PIN-01 ; widget ; v1.0.0 ; git:org/widget ; {self.pinned}"
        repo.put("SOURCES.md", "## PINS\n\n" + table("ID ; SOURCE ; VERSION ; WHERE ; COMMIT", pin))
        repo.put("LEDGER.md", "# Ledger\n\n### F1. one\nIt says one.\n\n### F2. two\nIt says two.\n")
        repo.claim("2", "tallymark count entries").put("tallymark.yaml", "append-only: text\n").push()
        self.members = [self.clone() for _ in range(2)]
        for member in self.members:
            member.sit_down().call("hook", "install")
        self.published = {"one": "F1", "two": "F2"}  # The entries that main must have.
        self.topics = []  # Each open branch, with its author and the titles that it adds.

    def clone(self, *flags):
        path = self.forge.folder / f"clone-{next(self.serial)}"
        Clone(self.forge.folder).git("clone", "--quiet", *flags, "https://github.com/org/log.git", path.name)
        return Member(Clone(path), self.monkeypatch)

    def word(self):
        return "word" + "".join(chr(ord("a") + int(digit)) for digit in str(next(self.serial)))

    def tag_widget(self, commit):
        self.widget.git("push", "--quiet", "--force", "origin", f"{commit}:refs/tags/v1.0.0")

    def pull(self, member=None):
        """A member, on a main that is up to date."""
        member = (member or self.random.choice(self.members)).sit_down()
        member.git("switch", "--quiet", "main")
        member.git("fetch", "--quiet")
        member.git("reset", "--quiet", "--hard", "origin/main")
        return member

    # What everyone says

    def publish(self, author, *failures, no_verify=False):
        """Push the branch, in which just these fail. Return whether the push went through."""
        expected = sorted(f"fail {failure}" for failure in failures)
        assert [finding for finding in author.judge() if finding != "pending published"] == expected
        branch = author.git("branch", "--show-current")
        before = author.git("ls-remote", "origin", f"refs/heads/{branch}")[:40]
        done = author.try_push("--force", "--set-upstream", "HEAD")
        assert bool(done.returncode) == bool(failures), done.stderr
        assert all(failure in done.stderr for failure in expected), done.stderr
        if failures and not no_verify:
            return False
        if failures:
            author.git("push", "--quiet", "--no-verify", "--force", "--set-upstream", "origin", "HEAD")
        self.assert_all_say(author, expected, before)
        return True

    def assert_all_say(self, author, expected, before=None):
        branch = author.git("branch", "--show-current")
        reader = self.clone("--branch", branch)
        said = {"author": author.judge(), "ci": self.run_ci(author, before), "reader": reader.judge()}
        assert said == dict.fromkeys(said, expected)
        if branch == "main" and not expected:
            assert reader.ids() == self.published
            assert reader.mentions() <= self.published.items()
        shutil.rmtree(reader.path)
        author.sit_down()

    def run_ci(self, author, before):
        """What the workflow finds. As on a runner, the clone is fetched, and knows where a push to main began."""
        branch = author.git("branch", "--show-current")
        runner = Member(Clone(self.forge.folder / f"runner-{next(self.serial)}"), self.monkeypatch)
        runner.path.mkdir()
        runner.git("init", "--quiet")
        runner.git("remote", "add", "--fetch", "origin", "https://github.com/org/log")
        runner.git("checkout", "--quiet", "-B", branch, f"origin/{branch}")
        return runner.judge(base=before if before and branch == "main" else None)

    def land(self, author, titles):
        """Push main, which has gained these entries. Those that it had keep their ids."""
        self.published |= {title: author.ids()[title] for title in titles}
        self.publish(author)

    # Steps that keep the record true

    def add_entry(self, author, *args, body=""):
        title = self.word()
        author.sit_down().call("new", "F", title, f"--body=It says {title}. {body}", *args)
        author.commit(f"Add {title}")
        return title

    def add_entries(self, author):
        """Commit one or two entries, and then perhaps a note that names the first."""
        titles = [self.add_entry(author)]
        first_id = author.ids()[titles[0]]
        if self.random.random() < 0.5:
            titles.append(self.add_entry(author, f"--amends={self.random.choice([first_id, 'F1'])}"))
        if self.random.random() < 0.7:
            author.put(f"notes/{self.word()}.md", f"{titles[0]} is {first_id}\n").commit("Add a note")
        return titles

    def catch_up(self, author, how):
        """Take in origin/main. An old id that a rebase leaves must stop the push."""
        author.sit_down().git("fetch", "--quiet")
        author.join(how, "origin/main")
        entries = ENTRY.findall(author.read("LEDGER.md"))
        if len(dict(entries)) < len(entries):
            assert "fail numbering" in author.try_push("--force", "HEAD").stderr
        elif outdated := author.mentions() - author.ids().items():
            assert not self.publish(author, *{f"reference {id}" for _, id in outdated})
        self.reconcile_and_amend(author)

    def reconcile_and_amend(self, author):
        author.call("reconcile")
        if author.git("status", "--porcelain"):
            author.git("commit", "--all", "--amend", "--no-edit")

    def write_on_main(self):
        author = self.pull()
        self.land(author, self.add_entries(author))

    def write_at_once(self):
        first, second = map(self.pull, self.random.sample(self.members, 2))
        titles = self.add_entries(second)
        self.land(first, self.add_entries(first))
        self.catch_up(second, self.random.choice(["merge", "rebase"]))
        self.land(second, titles)

    def open_topic(self):
        author, branch = self.pull(), self.word()
        author.git("switch", "--quiet", "--create", branch)
        self.topics.append((branch, author, self.add_entries(author)))
        self.publish(author)

    def take_topic(self):
        """The oldest open branch. If there is none, one is opened and main moves on."""
        if not self.topics:
            self.open_topic()
            self.write_on_main()
        return self.topics.pop(0)

    def land_topic(self, topic, *flags):
        branch, _, titles = topic
        maintainer = self.pull()
        maintainer.join("merge", *flags, f"origin/{branch}")
        self.reconcile_and_amend(maintainer)
        self.land(maintainer, titles)
        maintainer.git("push", "--quiet", "--no-verify", "origin", f":{branch}")

    def update_topic(self, topic, how):
        branch, author, _ = topic
        author.git("switch", "--quiet", branch)
        self.catch_up(author, how)
        self.publish(author)

    def squash_topic(self):
        self.land_topic(self.take_topic(), "--squash")

    def rebase_topic(self):
        topic = self.take_topic()
        self.update_topic(topic, "rebase")
        self.land_topic(topic, "--ff-only")

    def merge_topic(self):
        topic = self.take_topic()
        if self.random.random() < 0.5:
            self.update_topic(topic, "merge")
        self.land_topic(topic, self.random.choice(["--no-ff", "--ff"]))

    # Steps that make it false, each with its remedy

    def publish_fault(self, author, *failures):
        """Try to push a fault, perhaps past the hook. If it lands, it is still red after another commit."""
        if not self.publish(author, *failures, no_verify=self.random.random() < 0.7):
            return False
        other = self.pull().put(f"src/{self.word()}.py", "")
        other.commit()
        return self.publish(other, *failures, no_verify=True)

    def pick_entry(self, author):
        """The text, id and title of an entry that names none, and that nothing names. It is added if there is none."""
        text = "".join(data.decode() for data in author.files().values())
        lone = [match for match in ENTRY.finditer(author.read("LEDGER.md")) if len(re.findall("F[0-9]", match[0])) == 1]
        lone = [match for match in lone if len(re.findall(rf"\b{match[1]}\b", text)) == 1 and match[1] != "F1"]
        if lone:
            return self.random.choice(lone).group(0, 1, 2)
        self.land(author, [self.add_entry(author)])
        return self.pick_entry(author)

    def damage_entry(self, change, explain):
        author = self.pull()
        text, id, title = self.pick_entry(author)
        intact = author.git("rev-parse", "HEAD")
        author.edit("LEDGER.md", text, change(text)).call("fix", exit=None)
        author.commit()
        is_gap = title not in author.ids() and int(id[1:]) < max(int(other[1:]) for other in author.ids().values())
        if not self.publish_fault(author, f"append-only {id}", *[f"numbering {id}"] * is_gap):
            return
        author = self.pull()
        if self.random.random() < 0.5:
            author.git("checkout", intact, "--", "LEDGER.md", "AGENTS.md")
            author.commit("Restore")
            self.land(author, [])
            return
        if title not in author.ids():
            del self.published[title]
        self.land(author, [self.add_entry(author, body=explain.format(id))])

    def delete_entry(self):
        self.damage_entry(lambda _: "", "{} was retired.")

    def reword_entry(self):
        self.damage_entry(lambda text: text.replace("It says", "It never says"), "{} had a wrong word.")

    def fix_typo(self):
        author = self.pull()
        title = self.add_entry(author, body="A tpyo.")
        id = author.ids()[title]
        author.edit("LEDGER.md", f"{title}. A tpyo.", f"{title}. A typo.").commit("Fix a typo")
        if self.publish_fault(author, f"append-only {id}"):
            author = self.pull()
            self.land(author, [title, self.add_entry(author, body=f"{id} had a typo.")])
        else:
            author.git("reset", "--soft", "origin/main")
            author.commit("Squash the two")
            self.land(author, [title])

    def move_tag(self):
        author = self.pull()
        assert author.judge() == []  # Now the cache has the tag where it was.
        self.tag_widget(self.widget.push(self.word()))
        self.assert_all_say(author, ["fail pin PIN-01"])
        author.commit()
        self.publish(author, "pin PIN-01", no_verify=self.random.random() < 0.5)
        self.tag_widget(self.pinned)
        self.assert_all_say(self.pull(), [])

    def drop_cited_commit(self):
        cited = self.widget.push(self.word())
        author = self.pull()
        title = self.add_entry(author, body=f"Fixed in org/widget@{cited[:12]}.")
        self.land(author, [title])
        self.widget.git("push", "--quiet", "--force", "origin", "HEAD~:main")
        self.assert_all_say(author, [f"fail citation {self.published[title]}"])
        self.widget.git("push", "--quiet", "origin", "HEAD")
        self.assert_all_say(author, [])

    def rewind_main(self):
        """A force push drops an entry. A reader cannot know that there was one, so the hook and CI must stop it."""
        author = self.pull()
        title = self.add_entry(author)
        self.land(author, [title])
        tip, failure = author.git("rev-parse", "HEAD"), f"fail append-only {self.published[title]}"
        author.git("reset", "--quiet", "--hard", "HEAD~")
        author.commit("Start again")
        done = author.try_push("--force", "HEAD")
        assert (done.returncode, failure in done.stderr) == (1, True)
        if self.random.random() < 0.5:
            author.git("push", "--quiet", "--no-verify", "--force", "origin", "HEAD")
            assert self.run_ci(author, tip) == [failure]
        author.git("reset", "--quiet", "--hard", tip)
        author.git("commit", "--amend", "--message=The same entry in another commit")
        self.publish(author)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_team_always_agrees(repo, forge, monkeypatch, seed):
    """Two seeds in a row play every kind of step once, in an order of their own."""
    team = Team(seed, repo, forge, monkeypatch)
    steps = [*GOOD_STEPS, *BAD_STEPS]
    random.Random(seed // 2).shuffle(steps)
    for step in steps[seed % 2 :: 2]:
        print(step)
        getattr(team, step)()
    while team.topics:
        team.merge_topic()
    events = team.pull().json("history", "--only=numbering", exit=None)["events"]
    if not {"delete_entry", "reword_entry", "fix_typo"} & {*steps[seed % 2 :: 2]}:
        assert events == []
