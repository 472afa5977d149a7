"""The manual's job for GitLab CI, in the clone that GitLab's runner makes for each kind of pipeline."""

import os
import re
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from kit import LEDGER, Clone, blocks
from runner import ZEROS

HOLDS = (0, [])
F3_IS_GONE = (1, ["fail append-only F3"])
DEFAULT_DEPTH = "20"


def fetch_like_the_runner(forge, sha, variables, depth):
    """Make a job's clone. With a depth, the runner fetches only the commit and its own branch or tag."""
    job = Clone(Path(tempfile.mkdtemp(dir=forge.folder)))
    job.git("init", "--quiet")
    job.git("remote", "add", "origin", "https://git.example/org/log.git")
    arguments = [f"+{sha}:refs/pipelines/1"]
    if depth == "0":
        arguments += ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"]
    else:
        arguments += ["--depth", depth]
        if branch := variables.get("CI_COMMIT_BRANCH"):
            arguments.append(f"+refs/heads/{branch}:refs/remotes/origin/{branch}")
    job.git("fetch", "origin", "--no-recurse-submodules", *arguments, "--prune", "--quiet")
    job.git("checkout", "--force", "--quiet", sha)
    return job


@pytest.fixture
def pipeline(started, forge):
    """The job's exit code, and its findings that are no notes."""
    recipe = yaml.safe_load(next(block for block in blocks("ci.md", "yaml") if "GIT_DEPTH" in block))["tallymark"]

    def run(sha, job=recipe, **given):
        variables = {"CI_DEFAULT_BRANCH": "main", "CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BEFORE_SHA": ZEROS}
        variables |= {f"CI_{name.upper()}": value for name, value in given.items()}
        clone = fetch_like_the_runner(forge, sha, variables, job.get("variables", {}).get("GIT_DEPTH", DEFAULT_DEPTH))
        env = {name: value for name, value in os.environ.items() if not name.startswith("CI_")} | variables
        env["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), env["PATH"]])
        done = clone.run("bash", "-eo", "pipefail", "-c", "\n".join(job["script"]), env=env)
        return done.returncode, re.findall(r"\b((?:fail|pending|skip) [\w -]+):", done.stdout)

    return run


def with_f3(repo):
    return repo.add("### F3. Third").edit("AGENTS.md", "| 2 |", "| 3 |")


def without_f3(repo):
    return repo.put("LEDGER.md", LEDGER).edit("AGENTS.md", "| 3 |", "| 2 |")


def open_request(repo, is_merged=False):
    """The commit and the variables of a merge request's pipeline. No branch of the project has the commit."""
    variables = {"pipeline_source": "merge_request_event", "merge_request_target_branch_name": "main"}
    sha = head = repo.git("rev-parse", "HEAD")
    repo.git("push", "--quiet", "--force", "origin", "HEAD:refs/merge-requests/1/head")
    if is_merged:
        repo.git("switch", "--quiet", "--detach", "main")
        repo.git("merge", "--quiet", "--no-ff", "--no-edit", head)
        repo.git("push", "--quiet", "--force", "origin", "HEAD:refs/merge-requests/1/merge")
        sha = repo.git("rev-parse", "HEAD")
        variables["merge_request_target_branch_sha"] = repo.git("rev-parse", "main")
        repo.git("switch", "--quiet", "--detach", head)
    return {"sha": sha, **variables}


def test_the_default_branch_is_compared_with_its_tip_before_the_push(pipeline, started):
    assert pipeline(started.git("rev-parse", "HEAD"), commit_branch="main") == HOLDS
    before = with_f3(started).push()
    without_f3(started).commit()
    assert pipeline(started.push(), commit_branch="main", commit_before_sha=before) == F3_IS_GONE


def test_a_force_push_is_compared_with_the_tip_that_the_clone_lacks(pipeline, started):
    lost = with_f3(started).push()
    started.git("reset", "--quiet", "--hard", "HEAD~")
    assert pipeline(started.push(), commit_branch="main", commit_before_sha=lost) == F3_IS_GONE


def test_a_branch_may_drop_only_its_own_entries(pipeline, started):
    started.git("switch", "--quiet", "--create", "develop")
    develop = with_f3(started).invariant("git rev-parse --verify --quiet origin/HEAD").push()
    started.git("switch", "--quiet", "--create", "topic")
    tip = without_f3(started).push()
    assert pipeline(tip, commit_branch="topic", commit_before_sha=develop) == HOLDS
    assert pipeline(tip, commit_branch="topic", default_branch="develop") == F3_IS_GONE


@pytest.mark.parametrize("is_merged", [False, True], ids=["detached", "merged results"])
def test_a_merge_request_counts_as_pushed_and_is_compared_with_its_target(pipeline, started, is_merged):
    with_f3(started).push()
    started.git("switch", "--quiet", "--detach")
    started.add(f"Tried in commit {started.commit()}.", "README.md").commit()
    assert pipeline(**open_request(started, is_merged)) == HOLDS
    without_f3(started).commit()
    started.commit()
    assert pipeline(**open_request(started, is_merged)) == F3_IS_GONE


def test_a_tag_that_no_branch_reaches(pipeline, started):
    with_f3(started).push()
    for name, expected in (("v1", HOLDS), ("v2", F3_IS_GONE)):
        started.git("tag", "--annotate", "--message", name, name, tip := started.commit())
        started.git("push", "--quiet", "origin", name)
        assert pipeline(tip, commit_tag=name) == expected
        started.put("LEDGER.md", LEDGER).put("AGENTS.md", started.read("AGENTS.md").replace("| 3 |", "| 2 |"))


def test_a_schedule_reads_external_links(pipeline, started, web):
    tip = started.add(f"See <{web.url}/a>.", "README.md").push()
    assert (pipeline(tip, commit_branch="main"), web.requests) == (HOLDS, [])
    assert pipeline(tip, commit_branch="main", pipeline_source="schedule")[0] == 1


def test_the_default_clone_is_never_green_for_a_deleted_entry(pipeline, started):
    job = {"script": ["python check_agents.py"]}
    with_f3(started).push()
    started.git("switch", "--quiet", "--create", "topic")
    without_f3(started).commit()
    assert pipeline(started.push(), job, commit_branch="topic")[0] != 0
    code, findings = pipeline(**open_request(started), job=job)
    assert (code != 0, "pending published" in findings) == (True, False)
