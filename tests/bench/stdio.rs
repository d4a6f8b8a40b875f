//! What `voter mcp` adds to the wait for a verdict, in a project that `voter init` set up.
//!
//! An approval is passed on once its receipt is staged. A rejection is only passed on.

use serde_json::{Value, json};

use crate::report::Target::{self, AtMost};
use crate::report::{Floor, median, warm};
use crate::site::Site;
use crate::support::{Postgres, StdioServer, Workspace, assert_has};

const VOTES: usize = 20;
/// Long enough for the call to have reached the board. After it the processors are slower to wake than in `speed`.
const PAUSE_MS: u64 = 50;

pub async fn all(postgres: &Postgres, floor: Floor) {
    let site = Site::with_past(postgres, 10_000).await;
    let project = site.project().await;
    let [direct, approval, rejection] = warm(async || {
        let direct = median(site.time_verdicts(&plan(), VOTES, PAUSE_MS).await);
        [direct, typical(&site, &project, "approve").await, typical(&site, &project, "reject").await]
    })
    .await;
    floor.report("vote sent → waiting call returns, over HTTP", direct, "ms", Target::None);
    floor.report("  through voter mcp, with the receipt staged", approval, "ms", AtMost(direct + 1.0));
    floor.report("  through voter mcp, for a rejection", rejection, "ms", AtMost(direct + 1.0));
}

fn plan() -> Value {
    json!({ "prompt": "Show order totals with tax.", "paths": ["/src/"] })
}

async fn typical(site: &Site, project: &Workspace, ballot: &str) -> f64 {
    let (mut server, mut times) = (StdioServer::start(project).await, Vec::new());
    for _ in 0..VOTES {
        let id = server.call("propose_change", plan()).await.ok().data["proposal_id"].as_i64().unwrap();
        let wait = server.call("await_decision", json!({ "proposal_id": id }));
        let (time, answer) = site.time_answer(wait, id, ballot, PAUSE_MS).await;
        times.push(time);
        if ballot == "approve" {
            assert_has(&answer.is("APPROVED").text, "Its receipt is staged");
            site.agent.record(id, "Totals include tax.").await.ok();
            project.run("git commit -qm Work; git push -q origin work:main").await;
        } else {
            answer.is("REJECTED");
        }
    }
    median(times)
}
