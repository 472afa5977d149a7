#!/usr/bin/env bash
# Save a small repository as the `tallymark` on the PATH writes it, for test_upgrade.py. It needs the extra `receipts`.
# Usage: bash tests/releases/save.sh NAME
set -euo pipefail
archive=$(cd "$(dirname "$0")" && pwd)/$1.tar.gz
HOME=$(mktemp -d)
trap 'rm -rf "$HOME"' EXIT
unset XDG_CONFIG_HOME XDG_CACHE_HOME GIT_CONFIG_GLOBAL
git config --global user.name Test
git config --global user.email test@example.com
git init --quiet --template= --initial-branch main "$HOME/log"
cd "$HOME/log"
git config core.logAllRefUpdates false
git remote add origin https://github.com/org/log.git

mkdir src
echo 'x = 1' >src/a.py
echo 'ttl=60' >cache.conf
printf 'It has 1<!--=DRV-01--> module.\n' >README.md
printf '# Plan\n\n## Method\n\nMeasure twice.\n' >PLAN.md
printf '# Ledger\n\n### F1. The cache served stale prices\nSee [the module](src/a.py).\n' >LEDGER.md
printf 'format: 1\nappend-only: text\ndisclosure:\n  patterns: ["ACME-[0-9]{8}"]\n' >tallymark.yaml
cat >AGENTS.md <<'TABLES'
# AGENTS.md

## DERIVED

| ID | VALUE | COMMAND |
| --- | --- | --- |
| DRV-01 | 1 | `git ls-files src \| wc -l` |
| DRV-02 | 1 | `tallymark count entries` |

## INVARIANTS

| ID | COMMAND | EXPECT |
| --- | --- | --- |
| INV-01 | `python check_agents.py --links` | 0 |
TABLES
git add --all
git commit --quiet --message 'Start the record'

tallymark init
tallymark seal 'PLAN.md#method'
tallymark new F 'Only one price was stale' --amends F1
tallymark receipt keygen
receipt=$(tallymark receipt run --changes cache.conf --read-back 'cat cache.conf' --expect ttl=900 --undoable \
  -- sh -c 'echo ttl=900 > cache.conf' | tail -1)
tallymark new D 'The cache keeps a price for 15 minutes' --field Status=verified --field Basis=consumer \
  --field "Evidence=$receipt"
tallymark hook install
git add --all
git commit --quiet --message 'Adopt tallymark'

# Leave out what is particular to this machine. The test fills in its own paths, and checks the files out again.
sed --in-place --regexp-extended .git/hooks/pre-push \
  --expression 's|^python=.*|python=@PYTHON@|' \
  --expression 's|^toolkit=.*/site-packages/|toolkit=@PACKAGES@/|' \
  --expression 's|^checker_path=.*/site-packages/|checker_path=@PACKAGES@/|' \
  --expression 's|sys.path\[:\] = \[.*\];|sys.path[:] = @PATH@;|'
git gc --quiet
rm .git/index
tar --create --gzip --owner 0 --group 0 --numeric-owner --sort name --file "$archive" .git
