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
  download:
    description: Whether to use the release that was built from the action's source. If false, slocc is compiled.
    default: "true"
  working-directory:
    description: The folder to run slocc in.
    default: .
  token:
    description: The token for the comment.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    # This comes first, since a step with `uses` can change what action_repository says.
    - id: download
      name: Download slocc
      shell: bash
      env:
        DOWNLOAD: ${{ inputs.download }}
        # It is empty for `uses: ./`.
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: |
        install=$GITHUB_ACTION_PATH/release/install
        key=$(bash "$install" --key)
        root=$RUNNER_TEMP/slocc-$key
        no_release=3
        status=$no_release
        if [ "$DOWNLOAD" != false ] && [ -n "$ACTION_REPOSITORY" ]; then
          status=0
          bash "$install" --no-compile "$GITHUB_SERVER_URL/$ACTION_REPOSITORY" "$root" || status=$?
        fi
        if [ "$status" = "$no_release" ]; then
          root=$root-compiled
          echo "cache-key=slocc-$RUNNER_OS-$RUNNER_ARCH-$key" >>"$GITHUB_OUTPUT"
        elif [ "$status" != 0 ]; then
          exit "$status"
        fi
        echo "root=$root" >>"$GITHUB_OUTPUT"
        echo "$root/bin" >>"$GITHUB_PATH"

    - id: restore
      if: steps.download.outputs.cache-key
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.download.outputs.root }}
        key: ${{ steps.download.outputs.cache-key }}

    - id: compile
      name: Compile slocc
      if: steps.download.outputs.cache-key && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      env:
        ROOT: ${{ steps.download.outputs.root }}
      run: |
        if [ -n "$GITHUB_BASE_REF" ]; then
          echo "::notice title=slocc is being compiled::No other pull request can use this build. Run the action on pushes to the default branch too, and all of them share its cache."
        fi
        rustup toolchain install stable --profile minimal --no-self-update
        cargo +stable install --locked --force --path "$GITHUB_ACTION_PATH" --root "$ROOT"

    # actions/cache would save only after a job that passes, and a refused spec fails the job.
    - if: steps.compile.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.download.outputs.root }}
        key: ${{ steps.download.outputs.cache-key }}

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
