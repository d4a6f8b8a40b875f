//! `verify` as a wall: random histories and approvals, held against a second statement of its rules.

mod history;
mod model;

use std::fs;

use rand::rngs::StdRng;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use super::repo::Repo;
use crate::support::*;
use history::History;
use model::{Edition, NAMES, Reach, Side};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Returns whether it passed.
async fn case(seed: u64, stranger: &Board) -> bool {
    let (repo, random, editions) = (Repo::start().await, StdRng::seed_from_u64(seed), vec![Edition::default()]);
    let (approvals, receipts, steps) = Default::default();
    let mut history = History { repo: repo.clone(), stranger, random, approvals, editions, receipts, steps };
    history.make().await;

    let exact = history.random.random_ratio(1, 5);
    let arguments = format!("verify --offline main..HEAD {}", if exact { "--exact" } else { "" });
    let verdict = repo.voter(&arguments).await;
    repo.sh("git checkout --detach main");
    let base = history.read();
    let result = repo.try_sh("git merge work").status.success().then(|| history.read());
    let expected = result
        .as_ref()
        .is_some_and(|result| model::passes(&base, result, &history.approvals, &history.editions, exact));
    let story =
        format!("seed {seed}: {:#?}\n{:?}\n{base:?}\n{result:?}\n{verdict:?}", history.steps, history.approvals);
    assert_eq!(verdict.code, Some((!expected).into()), "{story}");

    if let Some(result) = result.filter(|_| expected) {
        let merged = repo.id("HEAD");
        for kind in ["byte", "mode", "name"] {
            let file = tamper(&mut history, &base, &result, exact, kind);
            repo.commit("");
            assert_eq!(repo.voter(&arguments).await.code, Some(1), "another {kind} in {file}\n{story}");
            repo.sh(&format!("git reset --hard {merged}"));
        }
    } else {
        repo.sh("git reset --hard; git checkout work");
        repo.mend(arguments.trim_start_matches("verify ")).await;
    }
    expected
}

/// Changes one thing in a file that no plan covers and no policy frees.
fn tamper(history: &mut History, base: &Side, result: &Side, exact: bool, kind: &str) -> String {
    let plans =
        result.receipts.difference(&base.receipts).filter(|_| !exact).map(|place| &history.approvals[*place].reach);
    let mut open: Vec<_> =
        plans.flat_map(|reach| if let Reach::Plan(folders) = reach { &folders[..] } else { &[] }).copied().collect();
    open.extend(history.editions[result.serials.last().unwrap() - 1].frees_docs.then_some("docs/"));
    let listed = history.repo.sh("git ls-files");
    let closed =
        listed.lines().filter(|file| !NAMES.contains(file) || !open.iter().any(|folder| file.starts_with(folder)));
    let file = closed.choose(&mut history.random).unwrap().to_owned();
    match kind {
        "byte" => {
            let mut bytes = fs::read(history.repo.path.join(&file)).unwrap();
            let place = history.random.random_range(0..bytes.len());
            bytes[place] ^= 1 << history.random.random_range(0..8);
            fs::write(history.repo.path.join(&file), bytes).unwrap();
        }
        "mode" => drop(history.repo.sh(&format!("if [ -x {file} ]; then chmod -x {file}; else chmod +x {file}; fi"))),
        _ => drop(history.repo.sh(&format!("mv {file} {file}2"))),
    }
    file
}

#[tokio::test]
async fn verify_keeps_to_its_rules_refuses_any_one_change_and_gives_advice_that_ends_in_a_pass() {
    let (first, stranger) = (setting("PROPTEST_RNG_SEED", 2026) * 10_000, Board::start().await);
    let mut outcomes = Vec::new();
    for seed in first..first + setting("PROPTEST_CASES", 50) {
        outcomes.push(case(seed, &stranger).await);
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false), "{outcomes:?}");
}
