//! Each agent's tools. `tests/agents` runs the agents themselves.

use serde_json::{Value, json};

use super::{approve, edit, hook};
use crate::support::*;

#[tokio::test]
async fn a_tool_whose_files_cannot_be_told_needs_an_approval_without_paths() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "");
    let unreadable = [
        ("apply_patch", json!({})),
        ("apply_patch", json!({ "command": ["apply_patch", "*** Add File: src/b"] })),
        ("apply_patch", json!({ "command": "--- a/src/a.txt\n+++ b/src/a.txt" })),
        ("apply_patch", json!({ "command": "*** Add File: src/b\n+b\n*** Copy to: keys" })),
        ("mcp__files__write", json!({ "path": "src/b" })),
        ("mcp__files__voter_write", json!("src/b")),
    ];
    approve(&board, &board.agent(), &["/src/"]).await;
    for (tool, arguments) in unreadable.clone() {
        session.before(tool, arguments).await.failed(2, "cannot tell which files");
    }
    board.approved("Anything").await;
    for (tool, arguments) in unreadable {
        session.before(tool, arguments).await.is_silent();
    }
}

#[tokio::test]
async fn each_file_that_a_tool_could_touch_is_judged() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "");
    for tool in ["mcp_voter_voter_propose_change", "mcp__plugin_x__voter_status", "read_file", "grep_search"] {
        session.before(tool, json!({ "file_path": "README.md" })).await.is_silent();
    }
    approve(&board, &board.agent(), &["/src/", "/@docs/"]).await;
    let patch = |hunks| json!({ "command": format!("*** Begin Patch\r\n{hunks}\r\n*** End Patch\r\n") });
    session.before("apply_patch", patch("*** Update File: src/a.txt\r\n*** Move to: src/b.txt")).await.is_silent();
    for hunks in [
        "*** Update File: README.md\n*** Move to: src/b.txt",
        "*** Add File: src/b\n+b\n*** Delete File: README.md",
        "*** Add File:  src/b\n+b",
    ] {
        session.before("apply_patch", patch(hunks)).await.failed(2, "No approval");
    }
    for file in ["@docs/a", "src/%252e%252e/a"] {
        session.before("write_file", json!({ "file_path": file })).await.failed(2, "No approval");
    }
    session.before("replace", json!({ "file_path": "src/new.txt", "old_string": "" })).await.is_silent();
}

#[tokio::test]
async fn a_byte_order_mark_is_passed_over_and_an_unexpanded_id_is_not() {
    let board = Board::start().await;
    board.approved("Anything").await;
    let input = edit("/project/a.rs", "/project");
    hook(&board.url, &[], &format!("\u{feff}{input}")).await.is_silent();
    hook(&board.url, &[("VOTER_USER", "${MY_ID}")], &input).await.failed(2, "could not be checked");
    hook(&board.url, &[("VOTER_USER", "a\nb")], &input).await.failed(2, "VOTER_USER");
}

#[tokio::test]
async fn vs_code_by_its_documented_input_reads_freely_and_is_judged_by_its_files() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    approve(&board, &board.agent(), &["/src/"]).await;
    let call = async |event: &str, tool: &str, arguments| {
        let input = json!({
            "timestamp": "2027-01-01T10:30:00.000Z", "cwd": workspace.root, "sessionId": "one", "hookEventName": event,
            "tool_name": tool, "tool_input": arguments, "tool_use_id": tool,
        });
        Finished::of(workspace.command("voter").args(["hook", "--watch", "--url", &board.url]), &input.to_string())
            .await
    };
    for tool in ["read_file", "list_dir", "semantic_search", "manage_todo_list", "mcp_github_get_issue"] {
        call("PreToolUse", tool, json!({ "filePath": "README.md" })).await.is_silent();
    }
    for (file, code) in [("src/a.txt", 0), ("README.md", 2)] {
        for (tool, arguments) in [
            ("replace_string_in_file", json!({ "filePath": workspace.path(file) })),
            (
                "multi_replace_string_in_file",
                json!({ "replacements": [{ "filePath": "src/b" }, { "filePath": file }] }),
            ),
            ("editFiles", json!({ "files": ["src/b", file] })),
            ("apply_patch", json!({ "input": format!("*** Begin Patch\n*** Delete File: {file}\n*** End Patch") })),
        ] {
            assert_eq!(call("PreToolUse", tool, arguments).await.code, Some(code), "{tool} {file}");
        }
    }
    call("PreToolUse", "run_in_terminal", json!({ "command": "touch b" })).await.is_silent();
    workspace.write("b", "");
    call("PostToolUse", "run_in_terminal", json!({ "command": "touch b" })).await.failed(2, r#"covers: "b". "#);
}

#[tokio::test]
async fn cursor_by_its_documented_input_is_answered_in_its_own_words() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let call = async |event: &str, fields: Value| {
        let mut input = json!({
            "conversation_id": "one", "hook_event_name": event, "cursor_version": "3.0", "workspace_roots": [workspace.root],
        });
        input.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let mut hook = workspace.command("voter");
        let told = Finished::of(hook.args(["hook", "--watch", "--url", &board.url]), &input.to_string()).await;
        (told.code.unwrap(), told.stdout.parse().unwrap_or(Value::Null))
    };
    for tool in ["Write", "Delete"] {
        let (code, told) =
            call("preToolUse", json!({ "tool_name": tool, "tool_input": { "path": "README.md" } })).await;
        assert_eq!((code, &told["permission"]), (2, &json!("deny")));
        assert_has(told["agent_message"].as_str().unwrap(), r#"covers "README.md""#);
    }
    let shell = json!({ "tool_name": "Shell", "tool_input": { "command": "touch b" }, "tool_use_id": "1" });
    for harmless in [json!({ "tool_name": "MCP:voter_propose_change" }), shell.clone()] {
        assert_eq!(call("preToolUse", harmless).await, (0, Value::Null));
    }
    workspace.write("b", "");
    assert_has(call("postToolUse", shell).await.1["additional_context"].as_str().unwrap(), r#"covers: "b". "#);
    for (status, loops) in [("aborted", 0), ("completed", 1)] {
        assert_eq!(call("stop", json!({ "status": status, "loop_count": loops })).await, (0, Value::Null));
    }
    let (_, held) = call("stop", json!({ "status": "completed", "loop_count": 0 })).await;
    assert_has(held["followup_message"].as_str().unwrap(), r#"changes to "b""#);
}
