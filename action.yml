# `voter init --ci` copies this file into a project, so that its check depends on no other repository.
name: Voter verify
description: Checks that the team approved all that a pull request would ship. Check out the main branch first, with `fetch-depth` 0.

inputs:
  release:
    description: The address under which a release's files lie. Without one, the runner's own `voter` is used.
  sha256:
    description: The checksum of that release's `install.sh`, which in turn holds those of its programs.
  source:
    description: A git address to build `voter` from, if there is no release and the runner has none.
  main:
    description: The branch that work goes to, and whose keys are trusted.
    default: ${{ github.event.repository.default_branch }}
  online:
    description: Whether to ask the board too, `true` or `false`.
    default: "false"
  token:
    description: The server's `VOTER_TOKEN`, for `online`.

runs:
  using: composite
  steps:
    - name: Install voter
      shell: bash
      env:
        RELEASE: ${{ inputs.release }}
        SHA256: ${{ inputs.sha256 }}
        SOURCE: ${{ inputs.source }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/voter.XXXXXX")
        cd "$folder"
        if [ -n "$RELEASE" ]; then
          curl --fail --silent --show-error --location --retry 3 --output install.sh "${RELEASE%/}/install.sh"
          echo "${SHA256:?a release needs its checksum}  install.sh" | sha256sum -c -
          PATH=$folder/bin:$PATH VOTER_INSTALL_DIR=$folder/bin sh install.sh
        elif ! command -v voter; then
          cargo install --locked --root "$folder" --git "${SOURCE:?the runner has no voter, and neither a release nor a source is given}"
        fi
        echo "$folder/bin" >> "$GITHUB_PATH"
    - name: Verify
      shell: bash
      env:
        MAIN: ${{ inputs.main }}
        ONLINE: ${{ inputs.online }}
        VOTER_TOKEN: ${{ inputs.token }}
        BRANCH: ${{ github.event.merge_group.base_ref || format('refs/heads/{0}', github.event.pull_request.base.ref) }}
        HEAD: ${{ github.event.merge_group.head_sha || github.event.pull_request.head.sha }}
        PULL: ${{ github.event.pull_request.number }}
        QUEUE: ${{ github.event.merge_group.head_ref }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
      run: |
        : "${HEAD:?this action needs the event pull_request_target or merge_group}"
        case $ONLINE in
          [Tt][Rr][Uu][Ee]) offline= ;;
          [Ff][Aa][Ll][Ss][Ee]) offline=--offline ;;
          *) echo "online must be true or false" >&2; exit 2 ;;
        esac
        main=refs/remotes/origin/$MAIN base=refs/remotes/origin/${BRANCH#refs/heads/} source=$HEAD
        if [ -n "$QUEUE" ]; then
          PULL=${QUEUE##*/pr-} base=$QUEUE_BASE source=FETCH_HEAD
        fi
        git fetch --quiet origin "refs/pull/${PULL%%-*}/head"
        # A plan that was spent on the main branch would be fresh on any other.
        exact=--exact
        if [ "$BRANCH" = "refs/heads/$MAIN" ] || git merge-base --is-ancestor "$source" "$main"; then
          exact=
        fi
        voter verify ${offline:+"$offline"} --rebase --trust "$main" ${exact:+"$exact"} "$base..$HEAD"
