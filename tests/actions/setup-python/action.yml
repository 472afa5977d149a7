name: setup-python
description: A stand-in for actions/setup-python v7. It gives the job the Python that runs the tests.

inputs:
  python-version:
    description: Not used.
  update-environment:
    description: Whether to put that Python first on the PATH.
    default: "true"

outputs:
  python-path:
    description: The program.
    value: ${{ steps.find.outputs.python-path }}

runs:
  using: composite
  steps:
    - id: find
      shell: bash
      run: |
        echo "python-path=$TESTS_PYTHON" >>"$GITHUB_OUTPUT"
        [ "$UPDATE" = false ] || dirname "$TESTS_PYTHON" >>"$GITHUB_PATH"
      env:
        UPDATE: ${{ inputs.update-environment }}
