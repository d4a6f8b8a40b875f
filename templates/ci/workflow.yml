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
      - uses: ./.voter/action
        with:
          main: "%MAIN%"
%INPUTS%
