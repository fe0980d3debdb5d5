name: hfps-audit
description: Fail the job unless the frames of high-speed clips are evenly spaced.
branding:
  icon: film
  color: blue

inputs:
  paths:
    description: Files, folders or URLs, one a line.
    default: .
  window:
    description: Window sizes, such as 7 or 7,11,13. By default, those in pyproject.toml.
    default: ""
  args:
    description: Further options, split and quoted as in a shell but not expanded.
    default: ""
  extras:
    description: Extras to install, such as remote or remote,plot.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.13"
        update-environment: false

    # Inputs reach the scripts through the environment, so that they are never run as code.
    - name: Install hfps-audit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        "$PYTHON" -m pip install --quiet --target "$RUNNER_TEMP/hfps-audit" --upgrade \
          "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"

    - name: Audit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PATHS: ${{ inputs.paths }}
        WINDOW: ${{ inputs.window }}
        ARGS: ${{ inputs.args }}
      run: |
        summary="$RUNNER_TEMP/hfps-audit-summary.md"
        rm -f "$summary"
        export PYTHONPATH="$RUNNER_TEMP/hfps-audit"
        launch='import os, shlex, sys; sys.argv += shlex.split(os.environ["ARGS"])
        from hfps_audit.cli import main; main()'
        status=0
        "$PYTHON" -P -c "$launch" check --files-from - --format github --report "$summary" \
          ${WINDOW:+--window "$WINDOW"} <<< "$PATHS" || status=$?
        if [ -f "$summary" ]; then cat "$summary" >> "$GITHUB_STEP_SUMMARY"; fi
        exit "$status"
