name: blink
description: Check the links in a repository's documents. A pull request fails only for what it broke.
branding:
  icon: link
  color: blue
inputs:
  paths:
    description: The files, folders and patterns to check, one on each line.
    default: .
  args:
    description: More flags for `blink files`, quoted as in a shell.
    default: ""
  token:
    description: Fetches the base of a pull request, and goes with the links to github.com.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Look for a checkout
      id: workspace
      shell: bash
      run: |
        if [ -z "$(ls -A)" ]; then echo "empty=true" >> "$GITHUB_OUTPUT"; fi
        echo "lock=$(cksum < "$GITHUB_ACTION_PATH/requirements.lock" | tr ' ' -)" >> "$GITHUB_OUTPUT"
    - if: steps.workspace.outputs.empty
      uses: actions/checkout@v5
    - id: uv
      uses: astral-sh/setup-uv@v7
      with:
        version: "0.14.0"
        enable-cache: false
        ignore-empty-workdir: true
    - id: packages
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/blink-packages
        key: blink-packages-${{ runner.os }}-${{ runner.arch }}-${{ steps.workspace.outputs.lock }}
    - name: Install blink
      shell: bash
      env:
        UV: ${{ steps.uv.outputs.uv-path }}
      # Outside the checkout, none of its settings or environments apply.
      run: |
        cd "$RUNNER_TEMP"
        export UV_CACHE_DIR="$RUNNER_TEMP/blink-packages/uv" UV_PYTHON_INSTALL_DIR="$RUNNER_TEMP/blink-packages/python"
        "$UV" venv --quiet --no-config --no-project --clear --python '>=3.11,<3.15' blink
        "$UV" pip sync --quiet --no-config --python "$RUNNER_TEMP/blink" --require-hashes --only-binary :all: \
          "$GITHUB_ACTION_PATH/requirements.lock"
    - if: steps.packages.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/blink-packages
        key: ${{ steps.packages.outputs.cache-primary-key }}
    - uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/blink-cache
        key: blink-verdicts-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: blink-verdicts-
    - name: Check the links
      shell: bash
      env:
        BASE: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        BLINK_GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        python=$RUNNER_TEMP/blink/bin/python
        if [ ! -e "$python" ]; then python=$RUNNER_TEMP/blink/Scripts/python.exe; fi
        "$python" -I "$GITHUB_ACTION_PATH/scripts/action.py"
    # A run that finds a broken link has still learnt which links work.
    - if: always()
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/blink-cache
        key: blink-verdicts-${{ github.run_id }}-${{ github.run_attempt }}-${{ github.job }}-${{ strategy.job-index }}
