# Checks that the team approved what a merge request would ship.
voter:
  image: %IMAGE%
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_TARGET_BRANCH_PROTECTED == "true"
  inherit:
    default: false
    variables: false
  variables:
    GIT_DEPTH: "0"
  script:
    # Away from the request's own files, which could configure the build.
    - cd "$(mktemp -d)"
%INSTALL%
    - cd "$CI_PROJECT_DIR"
    - |
      main=refs/remotes/origin/%MAIN% base=refs/remotes/origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
      git fetch --quiet origin "+refs/heads/*:refs/remotes/origin/*"
      # A plan that was spent on the main branch would be fresh on any other.
      exact=--exact
      if [ "$base" = "$main" ] || git merge-base --is-ancestor "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}" "$main"; then
        exact=
      fi
      voter verify%OFFLINE% --rebase --trust "$main" ${exact:+"$exact"} "$base..$CI_COMMIT_SHA"
