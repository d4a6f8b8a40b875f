# Checks that the team approved what a pull request would ship. Only an approval that names this file covers it.
name: Voter

on:
  # This event takes the job from the base, so a pull request cannot change its own check. None of its code is run.
  pull_request_target:
    # `edited` is also a change of base.
    types: [opened, reopened, synchronize, edited]
    branches: [%BRANCHES%]
  merge_group:

permissions:
  contents: read

jobs:
  verify:
    # A check belongs to a commit. With the base in its name, a pass towards one branch is none towards another.
    name: verify %CHECK%
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: "%MAIN%"
          fetch-depth: 0
      - name: Install voter
        env:
          VOTER_SOURCE: ${{ vars.VOTER_SOURCE }}
        run: command -v voter || cargo install --locked --git "${VOTER_SOURCE:?set this variable to the git address of Voter}"
      - name: Verify
        env:
          MAIN: "%MAIN%"
          BRANCH: ${{ github.event.merge_group.base_ref || format('refs/heads/{0}', github.event.pull_request.base.ref) }}
          HEAD: ${{ github.event.merge_group.head_sha || github.event.pull_request.head.sha }}
          PULL: ${{ github.event.pull_request.number }}
          QUEUE: ${{ github.event.merge_group.head_ref }}
          QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
          VOTER_TOKEN: ${{ secrets.VOTER_TOKEN }}
        run: |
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
          voter verify --offline --rebase --trust "$main" ${exact:+"$exact"} "$base..$HEAD"
