name: checkout
description: A stand-in for actions/checkout v7. It makes the same git calls, which the tests redirect to a folder.

inputs:
  fetch-depth:
    description: The number of commits to fetch, or 0 for all branches and tags.
    default: "1"
  persist-credentials:
    description: Not used.
  ref:
    description: A commit to check out, in place of the event's.

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        git init --quiet
        git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        case ${COMMIT:-$GITHUB_REF} in
          refs/heads/*) target=refs/remotes/origin/${GITHUB_REF#refs/heads/} branch=(-B "${GITHUB_REF#refs/heads/}") ;;
          refs/pull/*) target=refs/remotes/${GITHUB_REF#refs/} ;;
          *) target=${COMMIT:-$GITHUB_REF} ;;
        esac
        wanted=("${COMMIT:-+$GITHUB_SHA:$target}")
        if [ "$DEPTH" != 0 ]; then
          wanted+=(--depth "$DEPTH")
        elif [ -n "$COMMIT" ] || [[ $GITHUB_REF = refs/pull/* ]]; then
          wanted+=('+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*')
        else
          wanted=('+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*')
        fi
        git -c protocol.version=2 fetch --quiet --no-tags --prune --no-recurse-submodules origin "${wanted[@]}"
        git checkout --quiet --force "${branch[@]}" "$target"
      env:
        COMMIT: ${{ inputs.ref }}
        DEPTH: ${{ inputs.fetch-depth }}
