//! Voter's entries under `hooks`, which has one shape for all agents.

use serde_json::{Value, json};

use super::file::SettingsError;
use super::json::Json;
use crate::client::{Board, Config};

pub struct Hooks {
    pub command: String,
    pub edit_tools: &'static [&'static str],
    pub shell_tools: &'static [&'static str],
    pub before: &'static str,
    pub after: &'static [&'static str],
    pub stop: &'static str,
    /// In the agent's own unit.
    pub timeout: u32,
}

/// One of Voter's hooks in a file.
pub struct Found<'a> {
    pub hook: &'a Value,
    pub matcher: Option<&'a str>,
    /// Of its group, and within that.
    pub place: (usize, usize),
}

impl Hooks {
    /// The same in every project and on every machine.
    pub const COMMAND: &str = "voter hook --watch";
    /// A missing or killed program exits with another code, which would let the edit through.
    pub const FAIL_CLOSED: &str = " || exit 2";
    /// At the end of a turn exit 2 means "go on", and to Gemini so does any above it, such as a missing program's.
    const FAIL_OPEN: &str = " || exit $(($? == 2 ? 2 : 1))";
    /// After these the hook learns which proposals are the conversation's.
    const CLAIMING_TOOLS: &str = ".*voter_(propose_change|await_decision)";

    /// The value of `hooks`.
    pub fn entries(&self) -> Value {
        let hooks = |command: &str| json!([{ "type": "command", "command": command, "timeout": self.timeout }]);
        let around = |tools: &[&str]| json!([{ "matcher": tools.join("|"), "hooks": hooks(&(self.command.clone() + Self::FAIL_CLOSED)) }]);
        let mut entries = json!({ self.stop: [{ "hooks": hooks(&(self.command.clone() + Self::FAIL_OPEN)) }] });
        entries[self.before] = around(&[self.edit_tools, self.shell_tools].concat());
        for event in self.after {
            entries[event] = around(&[self.shell_tools, &[Self::CLAIMING_TOOLS]].concat());
        }
        entries
    }

    /// Where the shell needs an approval now, it still will.
    pub fn keeping_strictness_of(mut self, files: &[&Json]) -> Self {
        let is_strict = |found: Found| {
            let has = |option: &str| words(found.hook).iter().any(|word| word == option);
            let gates_shell =
                found.matcher.is_some_and(|tools| self.shell_tools.iter().any(|tool| tools.contains(tool)));
            if has("--watch") { has("--strict") } else { gates_shell }
        };
        if files.iter().any(|file| Self::found_in(file, self.before).any(is_strict)) {
            self.command += " --strict";
        }
        self
    }

    /// Takes the place of Voter's earlier hooks, and leaves all others.
    pub fn install(&self, file: &mut Json) -> Result<(), SettingsError> {
        for (event, wanted) in self.entries().as_object().into_iter().flatten() {
            let is_wanted = |found: &Found| {
                found.hook["command"] == wanted[0]["hooks"][0]["command"]
                    && found.matcher == wanted[0]["matcher"].as_str()
            };
            if matches!(&Self::found_in(file, event).collect::<Vec<_>>()[..], [found] if is_wanted(found)) {
                continue;
            }
            if let Some(Value::Array(groups)) = file.value.pointer_mut(&format!("/hooks/{event}")) {
                groups.retain_mut(|group| {
                    let Some(Value::Array(hooks)) = group.get_mut("hooks").filter(|hooks| **hooks != json!([])) else {
                        return true;
                    };
                    hooks.retain(|hook| !is_ours(&words(hook)));
                    !hooks.is_empty()
                });
            }
            file.merge(&json!({ "hooks": { event: wanted } }))?;
        }
        Ok(())
    }

    pub fn found_in<'a>(file: &'a Json, event: &str) -> impl Iterator<Item = Found<'a>> + use<'a> {
        let items = |list: &'a Value| list.as_array().into_iter().flatten().enumerate();
        let all = items(&file.value["hooks"][event]).flat_map(move |(outer, group)| {
            let matcher = group["matcher"].as_str();
            items(&group["hooks"]).map(move |(inner, hook)| Found { hook, matcher, place: (outer, inner) })
        });
        all.filter(|found| is_ours(&words(found.hook)))
    }

    /// The board and the repository that a hook of Voter's names itself.
    pub fn config_in(file: &Json, event: &str) -> Config {
        let url = Self::option_in(file, event, "--url").and_then(|url| Board::parse_url(&url).ok());
        Config { url, repository: Self::option_in(file, event, "--repository"), ..Config::default() }
    }

    /// What a hook of Voter's gives an option.
    pub fn option_in(file: &Json, event: &str, option: &str) -> Option<String> {
        Self::found_in(file, event)
            .find_map(|found| words(found.hook).into_iter().skip_while(|word| word != option).nth(1))
    }

    pub fn is_ours(command: &str) -> bool {
        is_ours(&shlex::split(command).unwrap_or_default())
    }
}

fn words(hook: &Value) -> Vec<String> {
    hook["command"].as_str().and_then(shlex::split).unwrap_or_default()
}

fn is_ours(words: &[String]) -> bool {
    matches!(words, [program, command, ..] if program.rsplit('/').next() == Some("voter") && command == "hook")
}
