//! What the hook adds to an agent's work, in a project that `voter init` set up.

use std::time::Instant;

use serde_json::json;

use crate::release::Release;
use crate::report::Target::{self, AtMost};
use crate::report::{Floor, median, milliseconds_since, warm};
use crate::site::Site;
use crate::support::{Postgres, Session};

const APPROVALS: usize = 2_000;
/// 500 folders of 100 files. An index that is as new as its files makes git read them all again.
const LARGE_REPOSITORY: &str = "
    for folder in $(seq 500); do mkdir src/$folder; (cd src/$folder; seq 100 | split -l 1); done
    sleep 1; git add .; git -c gc.auto=0 commit -qm Large";

pub async fn all(postgres: &Postgres, floor: Floor) {
    let (site, old) =
        (with_approvals(Release::Current, postgres).await, with_approvals(Release::Baseline, postgres).await);
    let (workspace, old_workspace) = (site.project().await, old.project().await);
    let (session, old_session) =
        (workspace.session(&site.board.url, "--watch"), old_workspace.session(&old.board.url, "--watch"));

    // Only the oldest approval covers this file.
    let edit = async |session: &Session<'_>| typical(async || session.edit("src/1/xaa").await.is_silent()).await;
    let edits = warm(async || [edit(&session).await, edit(&old_session).await]).await;
    floor.compare("hook on an edit, with 2,000 approvals standing", edits, "ms", AtMost(8.0));

    workspace.run(LARGE_REPOSITORY).await;
    let write = async || workspace.write("src/1/xaa", &rand::random::<u64>().to_string());
    let [status, reading, editing] = warm(async || {
        [
            typical(async || assert!(workspace.command("git").arg("status").output().await.unwrap().status.success()))
                .await,
            typical(async || session.around(async {}).await.is_silent()).await,
            typical(async || session.around(write()).await.is_silent()).await,
        ]
    })
    .await;
    floor.report("git status, at 50,000 files", status, "ms", Target::None);
    floor.report("  watch around a command that reads", reading, "ms", AtMost(3.0 * status));
    floor.report("  watch around one that edits", editing, "ms", AtMost(3.0 * status));
}

async fn with_approvals(release: Release, postgres: &Postgres) -> Site {
    let site = Site::of(release, postgres, 10_000).await;
    for n in 1..=APPROVALS {
        let paths = [format!("/src/{n}/"), format!("/docs/{n}/*.md"), "!*.key".into()];
        let id = site.agent.propose_with(json!({ "prompt": format!("Change part {n}."), "paths": paths })).await;
        site.ada.vote(id, "approve").await.ok();
    }
    site
}

async fn typical(work: impl AsyncFn()) -> f64 {
    let mut times = Vec::new();
    for _ in 0..25 {
        let began = Instant::now();
        work().await;
        times.push(milliseconds_since(began));
    }
    median(times)
}
