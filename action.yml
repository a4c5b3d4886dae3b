name: slocc
description: Checks SLO specs and their version bumps, annotates the pull request, and explains each change.
branding:
  icon: activity
  color: green

inputs:
  paths:
    description: Spec files or folders, one a line. The default is that of slocc.yaml, or the working directory.
    default: ""
  base:
    description: The ref to compare with. The default is the pull request's base branch.
    default: ""
  check:
    description: Whether to fail when the committed generated files are out of date.
    default: "false"
  comment:
    description: "Whether to keep a comment with the diff on the pull request. It needs `pull-requests: write`."
    default: "false"
  working-directory:
    description: The folder to run slocc in.
    default: .
  token:
    description: The token for the comment.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . \( -name .git -o -path ./target \) -prune -o -type f -print | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"

    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/slocc
        key: slocc-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - id: install
      shell: bash
      run: |
        if [ ! -d "$RUNNER_TEMP/slocc/bin" ]; then
          rustup toolchain install stable --profile minimal --no-self-update
          cargo +stable install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/slocc"
        fi
        echo "$RUNNER_TEMP/slocc/bin" >>"$GITHUB_PATH"

    # Inputs reach the script as variables, so that no branch name or path is read as code.
    - id: review
      name: Check the specs
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PATHS: ${{ inputs.paths }}
        BASE: ${{ inputs.base }}
        CHECK: ${{ inputs.check }}
      run: |
        base=${BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
        arguments=(${base:+"--base=$base"} --)
        while IFS= read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<<"$PATHS"

        # If this fails, the check below says why.
        summary=$RUNNER_TEMP/slocc-diff.md
        if [ -n "$base" ] && slocc diff --format markdown "${arguments[@]}" >"$summary" 2>/dev/null; then
          cat "$summary" >>"$GITHUB_STEP_SUMMARY"
          echo "summary=$summary" >>"$GITHUB_OUTPUT"
        fi
        if [ "$CHECK" = true ]; then
          slocc build --check --format github "${arguments[@]}"
        else
          slocc validate --locked --format github "${arguments[@]}"
        fi

    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.number && steps.review.outputs.summary }}
      # A pull request from a fork has a read-only token, and still gets the job summary.
      continue-on-error: true
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        SUMMARY: ${{ steps.review.outputs.summary }}
      run: |
        issues=repos/$GITHUB_REPOSITORY/issues
        earlier=$(gh api --paginate "$issues/$NUMBER/comments" --jq '.[] | select(.body | startswith("<!-- slocc diff -->")) | .id' | tail -n 1)
        if [ -n "$earlier" ]; then
          gh api --silent --method PATCH "$issues/comments/$earlier" --field "body=@$SUMMARY"
        elif grep -q '^## ' "$SUMMARY"; then
          gh api --silent "$issues/$NUMBER/comments" --field "body=@$SUMMARY"
        fi
