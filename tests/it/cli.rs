//! What all commands have in common, and `voter status`.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

async fn help(command: &str) -> String {
    let mut command = voter(&format!("{command} --help"));
    command.env("DATABASE_URL", "postgres://a:hunter2@host/db").env("VOTER_TOKEN", "hunter2");
    Finished::of(&mut command, "").await.succeeded()
}

#[tokio::test]
async fn every_command_has_help_with_an_example_and_no_secret() {
    let (mut pending, mut seen) = (vec![String::new()], Vec::new());
    while let Some(command) = pending.pop() {
        let help = help(&command).await;
        assert_has(help.split_once("Example:").map_or("", |(_, example)| example), &format!("voter{command}"));
        assert_lacks(&help, "hunter2");

        let listed = help.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        pending.extend(names.filter(|name| !["", "help"].contains(name)).map(|name| format!("{command} {name}")));
        seen.push(command);
    }
    assert!(seen.contains(&" webhook add".to_owned()), "{seen:?}");
}

#[tokio::test]
async fn a_bad_setting_is_named() {
    for (name, value, code) in [
        ("PORT", "eighty", 2),
        ("VOTER_BIND", "everywhere", 2),
        ("VOTER_AWAIT_SECONDS", "56", 2),
        ("VOTER_IDENTITY", "oauth", 2),
        ("VOTER_WITHVIBE_URL", "api:4000", 2),
        ("VOTER_USER_HEADER", "two words", 2),
        ("VOTER_LOG_FORMAT", "xml", 2),
        ("VOTER_METRICS_ADDRESS", "yes", 2),
        ("DATABASE_URL", "mysql://a:hunter2@host/db", 78),
    ] {
        let ended = Finished::of(voter("run").env(name, value), "").await;
        ended.failed(code, name);
        assert_lacks(&ended.stderr, "hunter2");
    }
}

#[tokio::test]
async fn a_blank_variable_is_unset_and_logs_can_be_json() {
    let blanks = ["VOTER_TOKEN", "VOTER_IDENTITY", "VOTER_BIND", "ENV_ID", "PGSCHEMA"].map(|name| (name, " "));
    let board = Board::with(&blanks).await;
    board.member("ada").await.agent.propose("Rename").await;
    assert_lacks(&board.serve.output(), "WARN");

    let resolver = Process::spawn(board.database.command("resolve").env("VOTER_LOG_FORMAT", "JSON "));
    resolver.says("watching").await;
    assert_eq!(serde_json::from_str::<Value>(&resolver.output()).unwrap()["level"], "INFO");
}

#[tokio::test]
async fn a_closed_pipe_ends_a_command_quietly() {
    let board = Board::start().await;
    board.approved("Rename").await;
    for command in
        ["export", "export --format csv", "status", "rules", "webhook list", "resolve --once", "completions zsh"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = Finished::of(board.database.command(command).stdout(writer), "").await;
        assert_eq!((ended.code, ended.stderr.as_str()), (Some(0), ""), "{command}");
    }
}

#[tokio::test]
async fn status_shows_rules_and_open_and_overdue_proposals() {
    let board = Board::ruled_by("--quorum 2").await;
    board.agent().propose("Open\n\x1b[2J").await;
    board.database.end_voting(board.agent().propose("Overdue").await).await;

    let text = board.cli("status").await;
    for part in
        ["quorum                  2", "Open proposals: 2 (1 overdue)", "#2 Overdue (0 approvals, 0 rejections; overdue"]
    {
        assert_has(&text, part);
    }
    assert_lacks(&text, "\x1b");
    let status: Value = serde_json::from_str(&board.cli("status --json").await).unwrap();
    let open: Vec<_> = status["open"].as_array().unwrap().iter().map(|it| json!([it["id"], it["overdue"]])).collect();
    assert_eq!((open, &status["overdue"]), (vec![json!([1, false]), json!([2, true])], &json!(1)));
}

#[tokio::test]
async fn bash_completes_commands_and_flags() {
    let script = Finished::of(&mut voter("completions Bash"), "").await.succeeded();
    for (line, word, expected) in [("voter webhook res", "res", "resume\n"), ("voter status --ch", "--ch", "--check\n")]
    {
        let ask = format!("COMP_WORDS=({line}); COMP_CWORD=2; _voter voter {word} ''; echo \"${{COMPREPLY[@]}}\"");
        let mut bash = tokio::process::Command::new("bash");
        bash.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        assert_eq!(Finished::of(&mut bash, &format!("{script}\n{ask}")).await.succeeded(), expected);
    }
}
