//! A great deal at once.

use std::process::Stdio;
use std::time::Instant;

use futures_util::future::join_all;

use crate::report::Target::{self, AtMost};
use crate::report::{Floor, milliseconds_since, warm};
use crate::site::Site;
use crate::support::{Board, Postgres, assert_has, kibibytes, pause};

pub async fn crowd(postgres: &Postgres, floor: Floor) {
    let site = Site::with_past(postgres, 10_000).await;
    site.ada.get("/ui").await.ok();
    let idle = site.memory();
    let [time, memory] = warm(async || tell_everyone(&site).await).await;
    floor.report("1,000 calls and 1,000 streams told of one vote", time, "ms", AtMost(500.0));
    floor.report("  memory", memory, "MiB", AtMost(150.0));
    pause(15_000).await;
    floor.report("  15 s after they have left", site.memory(), "MiB", AtMost(2.0 * idle));
}

async fn tell_everyone(site: &Site) -> [f64; 2] {
    // With connections of their own, which close as they leave.
    let (agent, ada) = (site.board.bearer(&site.token), site.board.stranger().with("cookie", &site.voters[0]));
    let id = agent.propose("Show order totals with tax.").await;
    let mut streams = join_all((0..1_000).map(|_| ada.stream())).await;
    join_all(streams.iter_mut().map(async |stream| stream.chunk().await.unwrap())).await;

    let calls = join_all((0..1_000).map(async |_| _ = agent.wait(id).await.is("APPROVED")));
    let news = join_all(streams.iter_mut().map(async |stream| stream.chunk().await.unwrap().unwrap()));
    let vote = async {
        pause(2_000).await;
        let (memory, sent) = (site.memory(), Instant::now());
        ada.vote(id, "approve").await.ok();
        (memory, sent)
    };
    let (_, _, (memory, sent)) = tokio::join!(calls, news, vote);
    [milliseconds_since(sent), site.memory().max(memory)]
}

pub async fn sweep(postgres: &Postgres, floor: Floor) {
    let sweep = async || {
        let board = Board::on(postgres.provision().await, &[]).await;
        let overdue = "INSERT INTO proposal (prompt, voting_ends_at, rules)
                       SELECT n, now(), to_jsonb(settings) FROM settings, generate_series(1, 10000) n";
        board.database.execute(overdue).await;
        let began = Instant::now();
        assert_has(&board.cli("resolve --once").await, "Ruled on 10000 proposals");
        [began.elapsed().as_secs_f64()]
    };
    let [time] = warm(sweep).await;
    floor.report("resolve --once on 10,000 overdue", time, "s", AtMost(4.0));
}

pub async fn export(postgres: &Postgres, floor: Floor) {
    let site = Site::with_past(postgres, 100_000).await;
    let export = async || {
        let began = Instant::now();
        let mut export = site.board.database.command("export").stdout(Stdio::null()).spawn().unwrap();
        let (pid, mut peak) = (export.id().unwrap(), None);
        while export.try_wait().unwrap().is_none() {
            peak = peak.max(kibibytes(pid, "status", "VmHWM"));
            pause(20).await;
        }
        assert!(export.wait().await.unwrap().success());
        [began.elapsed().as_secs_f64(), f64::from(peak.unwrap()) / 1_024.0]
    };
    let [time, memory] = warm(export).await;
    floor.report("export of 100,000 proposals", time, "s", Target::None);
    floor.report("  its peak resident memory", memory, "MiB", Target::None);

    let probe = async || {
        // Past the second for which an answer is shared.
        pause(1_100).await;
        let began = Instant::now();
        site.board.stranger().get("/health/ready").await.ok();
        [milliseconds_since(began)]
    };
    let [time] = warm(probe).await;
    floor.report("a readiness check of that board", time, "ms", Target::None);
}
