//! A board with every limit at its largest, and at a tenth of that: what each request costs, and how long a vote waits.
//!
//! The full board has no past, and runs under `voter serve` alone. It has 200 policies, each with 100 reviewers and 100
//! paths of 500 characters, and nearly 500 open plans, each with 100 such paths and as much text as a card shows. A patch
//! has 3,000 files and nearly 8 MiB, and details have 200,000 characters. The second board has a tenth of the policies,
//! proposals and comments, and of each request's size. A search keeps its words.

use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::join_all;
use serde_json::{Value, json};
use strum::{Display, VariantArray};

use crate::report::Target::AtMost;
use crate::report::{Floor, milliseconds_since, warm};
use crate::site::peak;
use crate::support::{Agent, Board, Browser, Database, Postgres, pause};

const LONGEST_WAIT_MS: f64 = 100.0;
/// How many votes are timed under each load, and for how long, at least.
const LEAST_VOTES: u32 = 30;
const SPELL: Duration = Duration::from_secs(5);
/// Below this, the peak says more of the allocator than of the request.
const LEAST_MIB: f64 = 2.0;

#[derive(Clone, Copy, Display, VariantArray)]
enum Load {
    #[strum(to_string = "proposing a patch")]
    Patch,
    #[strum(to_string = "proposing a plan")]
    Plan,
    #[strum(to_string = "recording a patch")]
    Record,
    #[strum(to_string = "coverage")]
    Coverage,
    #[strum(to_string = "the page of a patch with its comments")]
    Review,
    #[strum(to_string = "the page of a plan made of tables")]
    Tables,
    #[strum(to_string = "the page of a plan made of marks and links")]
    Marks,
    #[strum(to_string = "the board")]
    Board,
    #[strum(to_string = "the policies' page")]
    Policies,
    #[strum(to_string = "a search")]
    Search,
    #[strum(to_string = "a comment on a patch's line")]
    LineComment,
    #[strum(to_string = "a decision with its comments")]
    Decision,
}

struct Full {
    database: Database,
    /// Of each limit.
    tenths: usize,
    patch: String,
}

/// The first proposals, in the order in which [`Full::fill`] makes them.
const REVIEWED: i64 = 1;
const RECORDED: i64 = 2;
const TABLES: i64 = 3;
const MARKS: i64 = 4;

pub async fn all(postgres: &Postgres, floor: Floor) {
    let (tenth, full) = (Full::new(postgres, 1).await, Full::new(postgres, 10).await);
    let ([small_ms, small_mib], [large_ms, large_mib]) = (tenth.first_read().await, full.first_read().await);
    floor.report("starting on a full board", large_ms, "ms", AtMost(12.0 * small_ms));
    floor.report("  the peak memory of serve", large_mib, "MiB", AtMost(12.0 * small_mib));
    for &load in Load::VARIANTS {
        let ([small_ms, small_mib], [large_ms, large_mib]) = (tenth.cost(load).await, full.cost(load).await);
        floor.report(&load.to_string(), large_ms, "ms", AtMost(12.0 * small_ms));
        floor.report("  serve's peak memory grows", large_mib, "MiB", AtMost(12.0 * small_mib.max(LEAST_MIB)));
    }
    // Last, since this leaves many more proposals on the one board.
    floor.report("the longest that a vote waits", full.longest_wait(&[]).await, "ms", AtMost(LONGEST_WAIT_MS));
    for &load in Load::VARIANTS {
        floor.report(&format!("  beside {load}"), full.longest_wait(&[load]).await, "ms", AtMost(LONGEST_WAIT_MS));
    }
    let together = full.longest_wait(Load::VARIANTS).await;
    floor.report("  beside all of these at once", together, "ms", AtMost(LONGEST_WAIT_MS));
}

impl Full {
    async fn new(postgres: &Postgres, tenths: usize) -> Self {
        let mut patch = String::new();
        for file in (0..300 * tenths).map(file) {
            writeln!(patch, "diff --git a/{file} b/{file}\n--- a/{file}\n+++ b/{file}\n@@ -1,20 +1,20 @@").unwrap();
            for (sign, unit) in [('-', "euros"), ('+', "cents")].repeat(20) {
                writeln!(patch, "{sign}    let total = round(order.sum(), \"{unit}\"); // What is to pay.").unwrap();
            }
        }
        let full = Self { database: postgres.provision().await, tenths, patch: BASE64_STANDARD.encode(patch) };
        full.fill(&full.serve().await).await;
        full.database.admin("VACUUM ANALYZE").await;
        full.database.admin("CHECKPOINT").await;
        full
    }

    async fn serve(&self) -> Board {
        let board = Board::on(self.database.clone(), &[]).await;
        board.stranger().get("/ui").await.ok();
        board
    }

    async fn fill(&self, board: &Board) {
        board.set_rules("--vote-window-seconds 7200").await;
        let reviewers = spaced((0..100).map(|n| format!("--reviewer reviewer-{n}")));
        for policy in 0..20 * self.tenths {
            let paths = (1..100).map(|n| padded(&format!("src/area{policy}/**/part{n}-*"), "?.rs"));
            let paths = spaced(paths.map(|path| format!("--path '{path}'")));
            board.cli(&format!("policy add area-{policy} --path 'src/area{policy}/**/*.rs' {paths} {reviewers}")).await;
        }

        let (agent, reviewer) = (board.agent(), board.voter("reviewer-0"));
        assert_eq!(self.propose_patch(&agent).await, REVIEWED);
        for n in 0..50 * self.tenths {
            let comment = json!({ "comment": marks(4_000), "path": file(n), "line": 20, "side": "new" });
            reviewer.post_json(&format!("/ui/proposal/{REVIEWED}/comment"), &comment).await.ok();
        }
        assert_eq!(self.propose_patch(&agent).await, RECORDED);
        for id in [REVIEWED, RECORDED] {
            reviewer.vote(id, "approve").await.ok();
        }
        let table = format!("{}|\n{}|\n{}\n", "|a".repeat(512), "|-".repeat(512), "b\n".repeat(512));
        for (id, details) in [(TABLES, filled(&table, 20_000 * self.tenths)), (MARKS, marks(20_000 * self.tenths))] {
            assert_eq!(agent.propose_with(plan(self.tenths, &details)).await, id);
        }
        // A few places stay free, for the loads and for the proposal that is voted on.
        for _ in 6..50 * self.tenths {
            let mut plan = plan(10, &marks(8_000));
            plan["prompt"] = format!("{} {}", next(), marks(3_990)).into();
            agent.propose_with(plan).await;
        }
    }

    async fn propose_patch(&self, agent: &Agent) -> i64 {
        let proposal =
            json!({ "prompt": format!("Patch {}", next()), "repository": "shop", "patch_base64": self.patch });
        agent.0.post_json("/mcp/proposals", &proposal).await.ok().json()["proposal_id"].as_i64().unwrap()
    }

    async fn bear(&self, load: Load, board: &Board) {
        let (agent, reader) = (board.agent(), board.voter("reviewer-1"));
        let read = async |path: &str| assert_eq!(reader.get(path).await.status, 200);
        let post = async |path: &str, body| assert_eq!(agent.0.post_json(path, &body).await.status, 200);
        match load {
            Load::Patch => assert!(!agent.withdraw(self.propose_patch(&agent).await).await.is_error),
            Load::Plan => {
                let id = agent.propose_with(plan(self.tenths, &marks(20_000 * self.tenths))).await;
                agent.withdraw(id).await.ok();
            }
            Load::Record => {
                let record = json!({ "summary": next().to_string(), "repository": "shop", "patch_base64": self.patch });
                post(&format!("/mcp/proposals/{RECORDED}/record"), record).await;
            }
            Load::Coverage => {
                let files: Vec<_> = (0..100 * self.tenths).map(|n| file(3 * n + n % 2 * 3_000)).collect();
                post("/mcp/coverage", json!({ "repository": "shop", "files": files })).await;
            }
            Load::Review => read(&format!("/ui/proposal/{REVIEWED}")).await,
            Load::Tables => read(&format!("/ui/proposal/{TABLES}")).await,
            Load::Marks => read(&format!("/ui/proposal/{MARKS}")).await,
            Load::Board => read("/ui").await,
            Load::Policies => read("/ui/policies").await,
            Load::Search => read(&format!("/ui/history?q={}", spaced((10..60).map(|n| format!("z{n}"))))).await,
            Load::LineComment => {
                let comment = json!({ "comment": "Why?", "path": file(0), "line": 20 });
                reader.post_json(&format!("/ui/proposal/{RECORDED}/comment"), &comment).await.ok();
            }
            Load::Decision => assert_eq!(agent.wait(REVIEWED).await.data["decision"], "APPROVED"),
        }
    }

    async fn first_read(&self) -> [f64; 2] {
        warm(async || {
            let began = Instant::now();
            let board = self.serve().await;
            [milliseconds_since(began), peak(&board)]
        })
        .await
    }

    /// Milliseconds, and the MiB by which the peak of a new server rises.
    async fn cost(&self, load: Load) -> [f64; 2] {
        let board = self.serve().await;
        let before = peak(&board);
        let [time] = warm(async || {
            let began = Instant::now();
            self.bear(load, &board).await;
            [milliseconds_since(began)]
        })
        .await;
        [time, peak(&board) - before]
    }

    /// While each of the loads is sent again and again.
    async fn longest_wait(&self, loads: &[Load]) -> f64 {
        let board = self.serve().await;
        let url = board.url.clone();
        // On a thread of its own, so that making the loads is not taken for the server's delay.
        let votes = tokio::task::spawn_blocking(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(time_votes(&url))
        });
        join_all(loads.iter().map(async |load| {
            while !votes.is_finished() {
                self.bear(*load, &board).await;
            }
        }))
        .await;
        votes.await.unwrap()
    }
}

/// The longest time from sending a deciding vote until both its voter and the waiting agent have their answer.
async fn time_votes(url: &str) -> f64 {
    let user = |id| Browser::new(url).with("x-withvibe-user-id", id);
    let (agent, voter) = (Agent(user("bo")), user("ada"));
    let (began, mut longest) = (Instant::now(), 0.0);
    for _ in (0..u32::MAX).take_while(|votes| *votes < LEAST_VOTES || began.elapsed() < SPELL) {
        let id = agent
            .propose_with(
                json!({ "prompt": format!("Note {}", next()), "paths": ["notes/"], "details": "a".repeat(9_000) }),
            )
            .await;
        let vote = async {
            pause(20).await;
            let sent = Instant::now();
            voter.vote(id, "approve").await.ok();
            sent
        };
        let (sent, answer) = tokio::join!(vote, agent.wait(id));
        longest = milliseconds_since(sent).max(longest);
        answer.is("APPROVED");
    }
    longest
}

fn plan(tenths: usize, details: &str) -> Value {
    let paths: Vec<_> = (0..10 * tenths).map(|n| padded(&format!("src/area{n}/**/*"), "*.rs")).collect();
    let prompt = format!("{} {}", next(), marks(2_000 * tenths - 10));
    json!({ "prompt": prompt, "details": details, "paths": paths, "repository": "shop" })
}

/// Keeps a proposal from being taken for a repeat.
fn next() -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed)
}

fn file(n: usize) -> String {
    format!("src/area{}/lib/part{n}.rs", n / 15)
}

/// A path of 500 characters.
fn padded(start: &str, end: &str) -> String {
    format!("{start}{}{end}", "x".repeat(500 - start.len() - end.len()))
}

fn spaced(words: impl Iterator<Item = String>) -> String {
    words.collect::<Vec<_>>().join(" ")
}

fn filled(piece: &str, characters: usize) -> String {
    piece.chars().cycle().take(characters).collect()
}

fn marks(characters: usize) -> String {
    filled("*a **b [c](https://a.test) `d` ![e][f] <g> https://b.test ~~h\n> - i\n+ j\n", characters)
}
