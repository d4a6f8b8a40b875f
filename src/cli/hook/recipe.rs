//! The Claude Code settings that install the hook.

use anyhow::Context;
use serde_json::{Value, json};

use super::{EDIT_TOOLS, Options, SHELL_TOOLS};

pub fn settings(options: &Options) -> anyhow::Result<Value> {
    let program = std::env::current_exe().context("cannot find the voter program itself")?;
    let program = program.to_string_lossy();
    let mut words = vec![&program, "hook", "--url", options.url.as_str()];
    words.extend(options.user.iter().flat_map(|user| ["--user", user]));
    // A missing or killed program exits with another code, which would let the edit through.
    let command = format!("{} || exit 2", shlex::try_join(words)?);

    let shells = if options.strict { &SHELL_TOOLS[..] } else { &[] };
    let matcher = [&EDIT_TOOLS, shells].concat().join("|");
    Ok(json!({ "hooks": { "PreToolUse": [
        { "matcher": matcher, "hooks": [{ "type": "command", "command": command, "timeout": 30 }] },
    ]}}))
}
