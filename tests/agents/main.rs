//! The real coding agents, pinned in `package.json`, with a real board and a model that the test plays.

mod bridge;
mod claude;
mod copilot;
mod day;
mod dialect;
mod machine;
mod model;
mod readme;
mod site;
mod stories;
#[allow(dead_code, unused_imports, reason = "the other tests use the rest")]
#[path = "../it/support/mod.rs"]
mod support;

/// Runs the calling test again where there is no network, with its own PostgreSQL, and `story` there.
fn isolated(story: impl Future<Output = ()>) {
    isolated_with(&[], story);
}

/// `options` are for `isolate.sh`.
fn isolated_with(options: &[&str], story: impl Future<Output = ()>) {
    if std::env::var_os("VOTER_TEST_IS_ISOLATED").is_some() {
        let devices = std::fs::read_to_string("/proc/net/route").unwrap();
        assert_eq!(devices.lines().skip(1).count(), 0, "there is a route out");
        return tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(story);
    }
    let mut command = std::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agents/isolate.sh"));
    command
        .args(options)
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()]);
    let output = command.env("VOTER_TEST_IS_ISOLATED", "1").output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
}
