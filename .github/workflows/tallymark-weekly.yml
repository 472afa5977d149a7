# This is a workflow of its own, since GitHub disables a scheduled one as a whole after 60 idle days.
name: tallymark weekly

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  record:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - name: Give the checkout the default branch that a reader's clone has
        shell: bash
        run: |
          git remote set-head origin "$DEFAULT_BRANCH" || true
          git branch --quiet "$DEFAULT_BRANCH" origin/HEAD 2>/dev/null || true
        env:
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      # Anything but `holds` is red. Only this run also reads the external links.
      - name: Check the record
        shell: bash
        run: python check_agents.py --format github --online
        env:
          # With the job's read-only token, git can fetch from this repository when it is private.
          FETCH_TOKEN: ${{ github.token }}
          GIT_CONFIG_COUNT: "1"
          GIT_CONFIG_KEY_0: credential.${{ github.server_url }}.helper
          GIT_CONFIG_VALUE_0: '!printf "username=x-access-token\npassword=%s\n" "$FETCH_TOKEN"; :'
