//! `voter verify` in a large repository, and a board with the largest patches.

use std::time::Instant;

use crate::repo::Repo;
use crate::report::Target::{self, AtLeast, AtMost};
use crate::report::{Floor, milliseconds_since, warm};
use crate::site::{Site, peak};
use crate::speed::{pages, votes};
use crate::support::{Board, Postgres};

pub async fn all(postgres: &Postgres, floor: Floor) {
    let start = async || Repo::on(Board::on(postgres.provision().await, &[]).await);
    let repo = &start().await;
    fill(repo);
    let [merge, one] = one_patch(repo).await;
    floor.report("git's own merge, 50,000 files and 10,000 receipts", merge, "ms", Target::None);
    floor.report("  verify --offline of that one patch", one, "ms", AtMost(merge + 50.0));
    floor.report("  of 100 patches", under_patches(repo).await, "ms", AtMost(2_000.0));

    let ([small_ms, small_mib], [large_ms, large_mib]) =
        (cost(&start().await, 1).await, cost(&start().await, 10).await);
    floor.report("propose, record and verify a 0.8 MiB patch", small_ms, "ms", Target::None);
    floor.report("  at 8 MiB", large_ms, "ms", AtMost(12.0 * small_ms));
    floor.report("serve's peak memory grows, with a 0.8 MiB patch", small_mib, "MiB", Target::None);
    floor.report("  at 8 MiB", large_mib, "MiB", AtMost(12.0 * small_mib));
    standing(postgres, floor).await;
}

/// A file whose diff has this many tenths of the limit, or just under.
fn big_file(tenths: usize) -> String {
    format!("seq -f '%062g' {} > big.txt", 13_100 * tenths)
}

/// Receipts that have landed are never read, so theirs can be any text.
fn fill(repo: &Repo) {
    repo.sh(
        r#"mkdir -p .voter/approvals; seq -f 'part%g' 500 | xargs mkdir
           awk 'BEGIN { for (n = 1; n <= 50000; n++) write("part" (n % 500 + 1) "/" n, n)
                        for (n = 1001; n <= 11000; n++) {
                            write(".voter/approvals/" n "-00000000.txt", n); write(".voter/approvals/" n "-00000000.patch.gz", n) } }
                function write(file, text) { print text > file; close(file) }'
           git add -A; git commit -qm Fill; git gc -q"#,
    );
}

/// The base has moved on by a patch of its own, so that there is something to merge.
async fn one_patch(repo: &Repo) -> [f64; 2] {
    repo.ship("git checkout -b work; echo x | tee -a a.txt part2/1").await;
    repo.ship("git checkout main; sed -i 1d a.txt").await;
    warm(async || {
        let mut git = tokio::process::Command::new("git");
        let began = Instant::now();
        assert!(
            git.args(["merge-tree", "--write-tree", "main", "work"])
                .current_dir(&repo.path)
                .output()
                .await
                .unwrap()
                .status
                .success()
        );
        [milliseconds_since(began), time_verify(repo, "main..work", 1).await]
    })
    .await
}

async fn under_patches(repo: &Repo) -> f64 {
    repo.sh("git checkout -b long");
    for n in 1..=100 {
        repo.ship(&format!("seq {n} | tee -a a.txt > part{n}/new; echo {n} >> b.txt")).await;
    }
    warm(async || [time_verify(repo, "main..long", 100).await]).await[0]
}

async fn time_verify(repo: &Repo, range: &str, patches: usize) -> f64 {
    let began = Instant::now();
    assert_eq!(repo.passes_offline(range).await.matches(", a patch").count(), patches);
    milliseconds_since(began)
}

/// Milliseconds for the three commands, and the MiB by which the server's peak rises.
async fn cost(repo: &Repo, tenths: usize) -> [f64; 2] {
    repo.ship("echo warm >> a.txt").await;
    let before = peak(&repo.board);
    let [time] = warm(async || {
        repo.commit(&format!("git checkout -B work main; {}", big_file(tenths)));
        let began = Instant::now();
        let id = repo.approve(repo.propose("HEAD^..HEAD").await).await;
        repo.sh("git commit --amend --no-edit");
        repo.voter(&format!("record {id} -m Done")).await.succeeded();
        repo.passes_offline("HEAD^..HEAD").await;
        [milliseconds_since(began)]
    })
    .await;
    [time, peak(&repo.board) - before]
}

async fn standing(postgres: &Postgres, floor: Floor) {
    let (plain, mut heavy) = (Site::with_past(postgres, 10_000).await, Site::with_past(postgres, 10_000).await);
    let repo = Repo::on(Board::on(postgres.provision().await, &[]).await);
    repo.sh(&big_file(10));
    heavy.board.set_rules("--required-approvals 1000 --required-rejections 1000").await;
    for (n, id) in heavy.open.iter_mut().enumerate() {
        let proposer = format!("--revises {id} --url {}/mcp --token {}", heavy.board.url, heavy.token);
        repo.sh(&format!("sed -i '1s/.*/{n}/' big.txt"));
        *id = repo.propose(&proposer).await;
    }
    let [without, with] = warm(async || [votes(&plain).await, votes(&heavy).await]).await;
    floor.report("votes, with ten 8 MiB patches standing", with, "/s", AtLeast(0.8 * without));
    let [without, with] = warm(async || [pages(&plain).await, pages(&heavy).await]).await;
    floor.report("GET /ui, with ten 8 MiB patches standing", with, "/s", AtLeast(0.8 * without));
}
