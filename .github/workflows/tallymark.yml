name: tallymark

on:
  push:
  pull_request:
  merge_group:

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
      # Anything but `holds` is red.
      - name: Check the record
        shell: bash
        run: |
          second_parent=$(git rev-parse --quiet --verify HEAD^2 || echo none)
          # A pull request that is checked out by its hash has no ref to show that it is pushed.
          if [ "$PULL_HEAD" = "$second_parent" ] || [ "$PULL_HEAD" = "$(git rev-parse HEAD)" ]; then
            git update-ref refs/pull/checkout HEAD
          fi
          # Only the default branch freezes entries. With no base, the checker finds one itself.
          base=
          if [ "${TARGET#refs/heads/}" = "$DEFAULT_BRANCH" ]; then
            base=$BEFORE
            # A pull request's own `base.sha` may be older than what GitHub merged it with.
            if [ "$PULL_HEAD" = "$second_parent" ]; then
              base=HEAD^1
            fi
          fi
          python check_agents.py --format github --base "$base"
        env:
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
          TARGET: ${{ github.base_ref || github.event.merge_group.base_ref || github.ref }}
          BEFORE: ${{ github.event_name == 'push' && github.event.before || github.event.merge_group.base_sha }}
          PULL_HEAD: ${{ github.event.pull_request.head.sha }}
          # With the job's read-only token, git can fetch from this repository when it is private.
          FETCH_TOKEN: ${{ github.token }}
          GIT_CONFIG_COUNT: "1"
          GIT_CONFIG_KEY_0: credential.${{ github.server_url }}.helper
          GIT_CONFIG_VALUE_0: '!printf "username=x-access-token\npassword=%s\n" "$FETCH_TOKEN"; :'
