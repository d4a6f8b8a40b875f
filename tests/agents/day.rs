//! `docs/everyday.md` under the real Claude Code. Each story ends in a `verify` that passes, after so many votes.

use serde_json::{Value, json};

use crate::dialect::Agent::Claude;
use crate::isolated;
use crate::model::Turn;
use crate::site::Site;
use crate::support::{Board, assert_has, assert_lacks, pause};

/// On a branch of a project with a forge. The board's wait lasts a second.
async fn morning(rules: &str) -> Site {
    let site = Site::on(Board::ruled_by(rules).await, Claude).await.initialised().await;
    let forge = "git add .; git commit -qm Gate; git clone -q --bare . ../shop.git; git remote add origin ../shop.git";
    site.workspace.run(&format!("{forge}; git push -qu origin main; git switch -qc work")).await;
    site
}

async fn propose(turn: &mut Turn<'_>, proposal: Value) -> String {
    turn.call(Claude.voter("propose_change", proposal)).await
}

async fn wait(turn: &mut Turn<'_>, id: i64) -> String {
    turn.call(Claude.voter("await_decision", json!({ "proposal_id": id }))).await
}

async fn commit(turn: &mut Turn<'_>) {
    assert_lacks(&turn.call(Claude.shell("git add -A && git commit -qm Work")).await, "voter:");
}

async fn ships(site: &Site, files: &str, votes: usize) {
    assert_eq!(
        site.workspace.run("git status --short; git diff --name-only main -- . :!.voter | xargs").await.trim(),
        files
    );
    site.workspace.run("voter verify --offline origin/main..HEAD; voter verify origin/main..HEAD").await;
    assert_eq!(site.board.database.count("proposal").await, votes);
    assert_eq!(site.board.database.count("feed_event WHERE kind = 'unapproved_change'").await, 0);
}

/// Its first part is committed under #1, and it has asked for two more files as #2.
async fn grow(site: &Site) -> Turn<'_> {
    let mut turn = site.start().await;
    site.get_approved(&mut turn, 1, &["/src/"]).await;
    site.creates(&mut turn, "src/new.txt").await;
    commit(&mut turn).await;
    site.cannot_create(&mut turn, "one.md", "give its number in revises").await;
    propose(&mut turn, json!({ "prompt": "Two more", "paths": ["/one.md", "/two.md"], "revises": 1 })).await;
    site.creates(&mut turn, "src/meanwhile.txt").await;
    turn
}

#[test]
fn the_scope_grows_by_two_files() {
    isolated(async {
        let site = morning("").await;
        let mut turn = grow(&site).await;
        site.teammate().vote(2, "approve").await.ok();
        assert_has(&wait(&mut turn, 2).await, "takes the place of #1");
        for file in ["one.md", "two.md"] {
            site.creates(&mut turn, file).await;
        }
        commit(&mut turn).await;
        site.record(&mut turn, 2).await;
        turn.end().await;
        ships(&site, "one.md src/meanwhile.txt src/new.txt two.md", 2).await;
        assert_has(&site.board.stranger().get("/mcp/proposals/2/recorded-patch").await.text, "src/new.txt");
    });
}

#[test]
fn the_team_wants_just_the_first_part() {
    isolated(async {
        let site = morning("").await;
        let mut turn = grow(&site).await;
        site.teammate().comment(2, "reject", "Just the first part").await.ok();
        assert_has(&wait(&mut turn, 2).await, "did not end the approval of #1");
        site.cannot_create(&mut turn, "one.md", "was rejected").await;
        commit(&mut turn).await;
        site.record(&mut turn, 1).await;
        turn.end().await;
        ships(&site, "src/meanwhile.txt src/new.txt", 2).await;
    });
}

#[test]
fn ci_fails_after_the_record() {
    isolated(async {
        let site = morning("").await;
        let mut turn = site.start().await;
        site.get_approved(&mut turn, 1, &["/src/"]).await;
        site.creates(&mut turn, "src/new.txt").await;
        commit(&mut turn).await;
        let record = Claude.voter("record_change", json!({ "proposal_id": 1, "summary": "Made it" }));
        assert_has(&turn.call(record).await, "as when CI fails");
        turn.call(Claude.shell("git push -q origin work")).await;
        site.creates(&mut turn, "src/fix.txt").await;
        turn.end().await;

        // The next day, in a new conversation.
        let mut turn = site.start().await;
        site.cannot_create(&mut turn, "src/later.txt", "call voter_await_decision with proposal_id 1").await;
        assert_has(&wait(&mut turn, 1).await, "as when CI fails");
        assert_lacks(&turn.call(Claude.shell("echo fixed > src/later.txt")).await, "voter:");
        commit(&mut turn).await;
        ships(&site, "src/fix.txt src/later.txt src/new.txt", 1).await;
        turn.call(Claude.shell("git push -q origin HEAD:main")).await;
        site.cannot_create(&mut turn, "src/too-late.txt", "allows no edits").await;
        turn.end().await;
    });
}

#[test]
fn a_voter_asks_why() {
    isolated(async {
        let site = morning("--required-approvals 2").await;
        let mut turn = site.start().await;
        propose(&mut turn, json!({ "prompt": "Add", "paths": ["/src/"] })).await;
        site.board.voter("bo").vote(1, "approve").await.ok();
        for (question, answer) in [("Why?", "For speed"), ("How much?", "Twice")] {
            site.teammate().post_json("/ui/proposal/1/comment", &json!({ "comment": question })).await.ok();
            let told = wait(&mut turn, 1).await;
            assert!(told.contains(question) && told.contains("voter_reply"), "{told}");
            turn.call(Claude.voter("reply", json!({ "proposal_id": 1, "text": answer }))).await;
        }
        assert_eq!(
            site.teammate().get("/ui").await.all("#timeline-1 .comment .text"),
            ["Why?", "For speed", "How much?", "Twice"]
        );
        site.teammate().vote(1, "approve").await.ok();
        assert_has(&wait(&mut turn, 1).await, "reached 2 of 2 approvals");
        site.creates(&mut turn, "src/new.txt").await;
        commit(&mut turn).await;
        site.record(&mut turn, 1).await;
        turn.end().await;
        ships(&site, "src/new.txt", 1).await;
    });
}

#[test]
fn one_person_runs_two_agents() {
    isolated(async {
        let site = morning("").await;
        let twin = site.joined_by(Claude, "").await;
        let (mut first, mut second) = (site.start().await, twin.start().await);
        site.get_approved(&mut first, 1, &["/src/"]).await;
        let task = json!({ "description": "Help", "prompt": "Add the file", "run_in_background": false });
        first.call(("Agent".into(), task)).await;
        site.creates(&mut first, "src/by-a-subagent.txt").await;
        assert_has(&first.held().await, "Done.");

        propose(&mut second, json!({ "prompt": "Something else", "paths": ["/src/"] })).await;
        site.teammate().vote(2, "reject").await.ok();
        assert_has(&wait(&mut second, 2).await, "REJECTED");
        twin.cannot_create(&mut second, "src/second.txt", "was rejected").await;
        second.call(Claude.shell("git status")).await;
        second.end().await;

        site.creates(&mut first, "src/new.txt").await;
        commit(&mut first).await;
        site.record(&mut first, 1).await;
        first.end().await;
        ships(&site, "src/by-a-subagent.txt src/new.txt", 2).await;
    });
}

#[test]
fn the_vote_is_slow() {
    isolated(async {
        let site = morning("--vote-window-seconds 7200").await;
        let mut turn = site.start().await;
        let link = format!("{}/ui/proposal/1", site.board.url);
        assert_has(&propose(&mut turn, json!({ "prompt": "Add", "paths": ["/src/"] })).await, &link);
        // As many of the board's waits as fill an hour at their default length, and all in one turn of the model.
        let (decision, _) = tokio::join!(wait(&mut turn, 1), async {
            pause(80_000).await;
            site.teammate().vote(1, "approve").await
        });
        assert!(decision.contains("Make this change") && decision.contains(&link), "{decision}");
        site.creates(&mut turn, "src/new.txt").await;
        commit(&mut turn).await;
        site.record(&mut turn, 1).await;
        turn.end().await;
        ships(&site, "src/new.txt", 1).await;
    });
}

#[test]
fn two_approvals_must_mean_two() {
    isolated(async {
        let site = morning("").await;
        let rules = site.board.cli("rules --required-approvals 2 --vote-window-seconds 5").await;
        assert_has(&rules, "one approval can be enough");
        assert_has(&site.teammate().get("/ui").await.shown("#rules-form"), "one approval can be enough");
        let (_resolver, mut turn) = (site.board.resolver().await, site.start().await);
        for (id, file, verdict) in
            [(1, "one.md", "majority at the deadline"), (2, "two.md", "1 of 2 approvals at the deadline")]
        {
            propose(&mut turn, json!({ "prompt": file, "paths": [file] })).await;
            site.teammate().vote(id, "approve").await.ok();
            assert_has(&wait(&mut turn, id).await, verdict);
            site.board.set_rules("--majority-decides false").await;
        }
        site.cannot_create(&mut turn, "two.md", "expired").await;
        site.creates(&mut turn, "one.md").await;
        commit(&mut turn).await;
        site.record(&mut turn, 1).await;
        turn.end().await;
        ships(&site, "one.md", 2).await;
    });
}

#[test]
fn it_has_its_finished_diff_reviewed() {
    isolated(async {
        let site = morning("").await;
        let mut command = site.command("");
        let mut turn = site.model.drive(command.args(Claude.arguments()).args(["--add-dir", "../tmp"])).await;
        propose(&mut turn, json!({ "prompt": "Try something" })).await;
        site.teammate().vote(1, "approve").await.ok();
        assert_has(&wait(&mut turn, 1).await, "voter propose -m PROMPT --revises 1");
        site.creates(&mut turn, "../tmp/scratch.txt").await;
        site.creates(&mut turn, "src/new.txt").await;
        turn.call(Claude.shell("voter propose -m Finished --revises 1")).await;
        site.teammate().vote(2, "approve").await.ok();
        assert_has(&wait(&mut turn, 2).await, "receipt is staged");
        commit(&mut turn).await;
        site.record(&mut turn, 2).await;
        turn.end().await;
        ships(&site, "src/new.txt", 2).await;
    });
}
