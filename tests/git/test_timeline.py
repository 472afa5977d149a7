import os
import random

import pytest

from tallymark.git.repository import Repository
from tallymark.git.timeline import CommitCounter, Timeline
from tallymark.git.walk import list_commits

SEEDS = range(int(os.environ.get("TALLYMARK_SEEDS", 4)))
# `a` and `a/b` are a file in some commits and a folder in others.
PATHS = ["a", "a/b", "a/b/c", "a.b", "ab/c", "d/é f", ":100644 x", "-r", "d/e/f"]


def import_random_history(repo, rng, size=30):
    """Make commits with up to three parents, several roots, dates in any order, and merges that change files."""
    stream = []
    for mark in range(1, size + 1):
        recent = range(max(1, mark - 6), mark)
        parents = rng.sample(recent, min(len(recent), rng.choice([0, 1, 1, 1, 1, 2, 2, 2, 3])))
        stream += [f"commit refs/heads/c{mark}", f"mark :{mark}"]
        stream += [f"committer T <t@example.com> {rng.randrange(10**9, 2 * 10**9)} +0000", f"data <<END\n{mark}\nEND"]
        stream += [f"{'merge' if index else 'from'} :{parent}" for index, parent in enumerate(parents)]
        for path in rng.sample(PATHS, rng.randrange(4)):
            mode = rng.choice(["100644", "100644", "100755", "120000"])
            write = f"M {mode} inline {path}\ndata <<END\n{rng.randrange(3)}\nEND"
            stream.append(rng.choice([write, write, f"D {path}", f"M 160000 {'1' * 40} {path}"]))
    repo.run("git", "fast-import", "--quiet", input="\n".join([*stream, ""]).encode(), encoding=None, check=True)


def list_tree(repo, commit):
    entries = (entry.split("\t") for entry in repo.git("ls-tree", "-r", "-z", commit).split("\0")[:-1])
    return {path: tuple(details.split()[::2]) for details, path in entries}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_timeline_has_the_trees_that_git_lists(blank, seed):
    import_random_history(blank, random.Random(seed))
    repository = Repository(blank.path)
    commits = list_commits(repository, "--branches")
    trees = {commit.hash: list_tree(blank, commit.hash) for commit in commits}
    for timeline in Timeline(repository, commits), Timeline(repository, commits[15:]):
        versions = [version for path in timeline.paths for version in timeline.list_versions(path)]
        for commit in timeline.commits:
            bit = timeline.get_commit_set(commit)
            files = sorted((v.path, (v.blob.mode, v.blob.object_id)) for v in versions if v.commits & bit)
            assert files == sorted(trees[commit].items())
            for folder in "a", "a/b", "d":
                has_folder = any(path.startswith(f"{folder}/") for path in trees[commit])
                assert bool(timeline.find_folder_commits(folder) & bit) == has_folder

    timeline = Timeline(repository, commits)
    ancestors = {}
    for commit in commits:
        ancestors[commit.hash] = {commit.hash}.union(*(ancestors[parent] for parent in commit.parents))
    for path in PATHS:
        having = {commit for commit, tree in trees.items() if path in tree}
        for head in trees:
            end = timeline.find_end(timeline.find_file_commits(path), head)
            if head in having:
                assert end == (head, None)
            elif having & ancestors[head]:
                last, child = end
                assert (last in having, child in ancestors[head] - having) == (True, True)
                assert last in timeline.commits[child].parents
            else:
                assert end is None


@pytest.mark.parametrize("seed", SEEDS)
def test_a_counter_adds_as_a_list_of_numbers_does(seed):
    rng, counter, numbers = random.Random(seed), CommitCounter(), [0] * 20
    for _ in range(12):
        commits, amount = rng.getrandbits(20), rng.choice([0, 1, 1, 2, 7, 64])
        counter.add(commits, amount)
        numbers = [number + amount * (commits >> index & 1) for index, number in enumerate(numbers)]
        assert [counter.get_number(1 << index) for index in range(20)] == numbers
        for wanted in {0, 1000, *numbers}:
            equal = sum(1 << index for index, number in enumerate(numbers) if number == wanted)
            assert counter.find_equal(wanted, 2**20 - 1) == equal
