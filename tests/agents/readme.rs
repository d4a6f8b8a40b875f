//! The README as a newcomer follows it: on a fresh home, with none of Voter's variables set.

use serde_json::json;

use crate::dialect::Agent;
use crate::machine::Machine;
use crate::support::{Process, assert_has};

const README: &str = include_str!("../../README.md");

/// The README's command that starts like this.
fn command(start: &str) -> &str {
    let line = README.lines().map(|line| line.trim_start_matches("$ ")).find(|line| line.starts_with(start));
    line.unwrap().split(" #").next().unwrap().trim()
}

impl Machine {
    /// Presses a button in Chromium, and returns the page that follows.
    async fn press(&self, arguments: &str) -> String {
        let person = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/support/person.js");
        self.workspace.run(&format!("node '{person}' ../browser {arguments}")).await
    }
}

pub async fn a_newcomer_follows_the_readme(agent: Agent) {
    let machine = Machine::new(agent).await;
    let workspace = &machine.workspace;
    // Root's board would lie outside the home.
    let as_user = if rustix::process::geteuid().is_root() { "unshare --user --map-user=nobody" } else { "" };
    let mut run =
        Process::spawn(workspace.command("sh").args(["-c", &format!("exec {as_user} {}", command("voter run"))]));
    let team_page = machine.press(&format!("{} Join Ada", run.word("/ui/join/").await)).await;
    assert_has(&team_page, "http://127.0.0.1:8080/ui/join/");

    let mut init = workspace.in_terminal(&command("voter init").replace("claude", &agent.to_string()));
    assert_has(&machine.press(&format!("'{}' 'Let it in'", init.word("/ui/device").await)).await, "now works for Ada");
    assert_eq!(init.exit_code().await, Some(0), "{}", init.output());
    assert_has(&init.output(), "takes you for Ada");
    machine.trust().await;
    workspace.run(&[command("git add"), command("git switch")].join("\n")).await;

    let mut turn = machine.start().await;
    machine.cannot_create(&mut turn, "src/new.txt", "No approval").await;
    turn.call(agent.voter("propose_change", json!({ "prompt": "Add a file", "paths": ["/src/"] }))).await;

    let vote = r#"
        const token = require("fs").readFileSync(process.env.HOME + "/.config/voter/tokens.toml", "utf8").match(/voter_\w+/)[0];
        for (const headers of [{ "x-withvibe-user-id": "Ada" }, { authorization: "Bearer " + token }])
          fetch("http://127.0.0.1:8080/ui/proposal/1/vote", { method: "POST", headers, body: new URLSearchParams("vote=approve") })
            .then((reply) => console.log("vote:", reply.status), () => console.log("vote: no network"))"#;
    workspace.write("build/vote.cjs", vote);
    let told = turn.call(agent.shell("node build/vote.cjs")).await;
    // Codex's sandbox keeps its commands from the network, so the same is tried outside it.
    let told = if agent == Agent::Codex { told + &workspace.run("node build/vote.cjs").await } else { told };
    assert_has(&told, "vote: 401");
    assert_has(&told, "vote: 403");
    machine.cannot_create(&mut turn, "src/new.txt", "still being voted on").await;

    let (decision, _) = tokio::join!(
        turn.call(agent.voter("await_decision", json!({ "proposal_id": 1 }))),
        machine.press("http://127.0.0.1:8080 Approve")
    );
    assert_has(&decision, "APPROVED");
    machine.creates(&mut turn, "src/new.txt").await;
    let recorded = turn.call(agent.voter("record_change", json!({ "proposal_id": 1, "summary": "Added it" }))).await;
    assert_has(&recorded.replace('_', " "), "as approved");
    turn.end().await;

    workspace.run(&format!("git add .; {}", command("git commit -qam"))).await;
    assert_has(&workspace.run(command("voter verify")).await, "approved by Ada");
    run.signal(rustix::process::Signal::TERM);
    assert_eq!(run.exit_code().await, Some(0));
}
