"""The real pre-commit framework, which installs this package from a repository. pip sees only local wheels."""

import shutil
import sys

from kit import ROOT, local_index
from tallymark.model.dependencies import DEPENDENCIES


def install_framework(repo, env):
    assert repo.run(sys.executable, "-m", "pre_commit", "install", "--hook-type", "pre-push", env=env).returncode == 0


def test_the_framework_blocks_a_false_push_and_passes_a_true_or_pending_one(repo, forge, tmp_path):
    toolkit = forge.create("toolkit")
    for name in ("tools/tallymark", "docs"):
        shutil.copytree(ROOT / name, toolkit.path / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, toolkit.path)
    settings = f"repos:\n- repo: {toolkit.path}\n  rev: '{toolkit.commit()}'\n  hooks: [id: tallymark]\n"
    env = local_index(tmp_path, "hatchling", *DEPENDENCIES.values()) | {"PRE_COMMIT_HOME": str(tmp_path / "store")}
    install_framework(repo.put(".pre-commit-config.yaml", settings), env)

    def push(*refs):
        done = repo.try_push(*refs, env=env)
        return done.returncode, [word for word in ("holds", "fails", "pending") if f"\n{word}: " in done.stdout]

    repo.claim("0", f"echo $PATH | grep -c {tmp_path / 'store'}").add("See F9.").commit()
    assert push() == (1, ["fails"])
    repo.git("branch", "bad")
    repo.edit("LEDGER.md", "F9", "F1").commit()
    assert push("bad:main") == (1, ["fails"])
    assert push() == (0, ["holds"])
    repo.add("See org/silent@1234abc.").commit()
    assert push() == (0, ["pending"])
    repo.edit("LEDGER.md", "### F2.", "Gone:").commit()
    repo.commit()
    assert push() == (1, ["fails"])
