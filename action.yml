name: tallymark
description: Check the repository's record, with no bundle in it. Anything but `holds` fails the step.

inputs:
  args:
    description: More flags for `tallymark check`, such as --strict or --online, with spaces between them.
    default: ""
  base:
    description: The commit whose entries may not vanish. By default it is the event's, on the default branch.
    default: ""
  path:
    description: The folder of the checkout, which needs its full history.
    default: .
  sarif:
    description: A file to write the findings to as SARIF, from the checkout's folder. The check then runs twice.
    default: ""
  token:
    description: A token with which git may fetch this repository and the private ones that it cites.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    # The job's own Python stays first on the PATH, for the record's commands.
    - uses: actions/setup-python@v7
      id: python
      with:
        python-version: "3.13"
        update-environment: false
    # A reader's clone knows the default branch, and has it.
    - shell: bash
      working-directory: ${{ inputs.path }}
      run: |
        git remote set-head origin "$DEFAULT_BRANCH" || true
        git branch --quiet "$DEFAULT_BRANCH" origin/HEAD 2>/dev/null || true
      env:
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
    - shell: bash
      working-directory: ${{ inputs.path }}
      run: |
        second_parent=$(git rev-parse --quiet --verify HEAD^2 || echo none)
        # A pull request that is checked out by its hash has no ref to show that it is pushed.
        if [ "$PULL_HEAD" = "$second_parent" ] || [ "$PULL_HEAD" = "$(git rev-parse HEAD)" ]; then
          git update-ref refs/pull/checkout HEAD
        fi
        # Only the default branch freezes entries. With no base, the checker finds one itself.
        if [ -z "$BASE" ] && [ "${TARGET#refs/heads/}" = "$DEFAULT_BRANCH" ]; then
          BASE=$BEFORE
          # A pull request's own `base.sha` may be older than what GitHub merged it with.
          if [ "$PULL_HEAD" = "$second_parent" ]; then
            BASE=HEAD^1
          fi
        fi
        set -f
        # shellcheck disable=SC2086
        check() {
          "$PYTHON" "$GITHUB_ACTION_PATH/check_agents.py" check --commands trust --base "$BASE" $ARGS --format "$1"
        }
        status=0
        check github || status=$?
        if [ -n "$SARIF" ]; then
          findings=$(check sarif) || true
          printf '%s\n' "$findings" >"$SARIF"
        fi
        exit "$status"
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        ARGS: ${{ inputs.args }}
        BASE: ${{ inputs.base }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        TARGET: ${{ github.base_ref || github.event.merge_group.base_ref || github.ref }}
        BEFORE: ${{ github.event_name == 'push' && github.event.before || github.event.merge_group.base_sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        SARIF: ${{ inputs.sarif }}
        FETCH_TOKEN: ${{ inputs.token }}
        GIT_CONFIG_COUNT: "1"
        GIT_CONFIG_KEY_0: credential.${{ github.server_url }}.helper
        GIT_CONFIG_VALUE_0: '!printf "username=x-access-token\npassword=%s\n" "$FETCH_TOKEN"; :'
