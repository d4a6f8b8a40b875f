//! A proposal's page with a patch on it.

use std::fmt::Write;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::report::Target::{self, AtMost};
use crate::report::{Floor, median, milliseconds_since, warm};
use crate::site::Site;
use crate::support::Postgres;

pub async fn all(postgres: &Postgres, floor: Floor) {
    let site = Site::with_past(postgres, 10_000).await;
    site.board.set_rules("--vote-window-seconds 3600").await;
    let usual = propose(&site, 10, 100, "cents", None).await;
    // Just under 8 MiB, in as many files as are allowed, and then in one.
    let wide = propose(&site, 3_000, 21, "cents", None).await;
    let long = propose(&site, 1, 62_000, "cents", None).await;
    let revision = propose(&site, 3_000, 21, "pence", Some(wide)).await;

    for (figure, id, limit) in [
        ("the page of a 2,000-line patch", usual, 100.0),
        ("the page of an 8 MiB patch, in 3,000 files", wide, 1_000.0),
        ("  in one file", long, 1_000.0),
        ("  compared with the one that it revises", revision, 1_000.0),
    ] {
        let [time] = warm(async || [page(&site, id).await]).await;
        floor.report(figure, time, "ms", AtMost(limit));
    }

    let [alone, meanwhile] = warm(async || {
        let reading = async {
            loop {
                page(&site, wide).await;
            }
        };
        let alone = verdict(&site).await;
        tokio::select! {
            meanwhile = verdict(&site) => [alone, meanwhile],
            never = reading => never,
        }
    })
    .await;
    floor.report("vote to verdict", alone, "ms", Target::None);
    floor.report("  while the largest page is read again and again", meanwhile, "ms", AtMost(2.0 * alone + 5.0));
}

/// Each file replaces this many lines, so it has twice as many, each with a changed word and with colour.
async fn propose(site: &Site, files: usize, lines: usize, unit: &str, revises: Option<i64>) -> i64 {
    let mut patch = String::new();
    for file in 0..files {
        let name = format!("src/part{file}.rs");
        writeln!(patch, "diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n@@ -1,{lines} +1,{lines} @@")
            .unwrap();
        for line in 0..lines {
            writeln!(patch, "-    let total{line:05} = round(order.sum(), \"euros\"); // To pay.").unwrap();
            writeln!(patch, "+    let total{line:05} = round(order.sum(), \"{unit}\"); // To pay.").unwrap();
        }
    }
    let proposal =
        json!({ "prompt": "Round totals", "revises": revises, "patch_base64": BASE64_STANDARD.encode(patch) });
    site.agent.0.post_json("/mcp/proposals", &proposal).await.ok().json()["proposal_id"].as_i64().unwrap()
}

async fn page(site: &Site, id: i64) -> f64 {
    let began = Instant::now();
    let reply = site.ada.get(&format!("/ui/proposal/{id}")).await;
    let time = milliseconds_since(began);
    assert!(reply.ok().text.contains("src/part0.rs"));
    time
}

async fn verdict(site: &Site) -> f64 {
    median(site.time_verdicts(&json!({ "prompt": "Show order totals with tax." }), 40, 5).await)
}
