//! Voter's entries under `hooks`, which has one shape for all agents.

use std::path::Path;

use serde_json::{Value, json};

use crate::api::tools::Tool;
use crate::client::settings::{Json, SettingsError};

/// The same in every project and on every machine.
pub const COMMAND: &str = "voter hook --watch";
/// A missing or killed program exits with another code, which would let the edit through.
const FAIL_CLOSED: &str = " || exit 2";
/// At the end of a turn exit 2 means "go on", and to Gemini so does any above it, such as a missing program's.
const FAIL_OPEN: &str = " || exit $(($? == 2 ? 2 : 1))";

pub struct Hooks {
    /// From the project's root.
    pub files: &'static [&'static str],
    pub command: &'static str,
    pub edit_tools: &'static [&'static str],
    pub shell_tools: &'static [&'static str],
    pub before: &'static str,
    pub after: &'static [&'static str],
    pub stop: &'static str,
    /// In the agent's own unit.
    pub timeout: u32,
}

/// One of Voter's hooks in a file.
pub struct InstalledHook<'a> {
    pub hook: &'a Value,
    pub matcher: Option<&'a str>,
    /// Of its group, and within that.
    pub index: (usize, usize),
}

impl Hooks {
    /// The value of `hooks`. Each of the `flags` comes after a space.
    pub fn entries(&self, flags: &str) -> Value {
        let hooks = |ending: &str| json!([{ "type": "command", "command": ([self.command, flags, ending].concat()), "timeout": self.timeout }]);
        let around = |tools: Vec<&str>| json!([{ "matcher": tools.join("|"), "hooks": hooks(FAIL_CLOSED) }]);
        // After these the hook learns which proposals are the conversation's.
        let own = [Tool::ProposeChange, Tool::AwaitDecision].map(|tool| <&str>::from(tool).replace("voter_", ""));
        let own = format!(".*voter_({})", own.join("|"));
        let mut entries = json!({ self.stop: [{ "hooks": hooks(FAIL_OPEN) }] });
        entries[self.before] = around([self.edit_tools, self.shell_tools].concat());
        for event in self.after {
            entries[event] = around([self.shell_tools, &[&own]].concat());
        }
        entries
    }

    /// Takes the place of Voter's earlier hooks, and leaves all others. Where those are strict, it is too.
    pub fn install(&self, root: &Path, file: &mut Json) -> Result<(), SettingsError> {
        let is_strict = self.installed_words(root).iter().any(|word| word == "--strict");
        for (event, wanted) in self.entries(if is_strict { " --strict" } else { "" }).as_object().into_iter().flatten()
        {
            let is_wanted = |found: &InstalledHook| {
                found.hook["command"] == wanted[0]["hooks"][0]["command"]
                    && found.matcher == wanted[0]["matcher"].as_str()
            };
            if matches!(&installed(file, event).collect::<Vec<_>>()[..], [found] if is_wanted(found)) {
                continue;
            }
            if let Some(Value::Array(groups)) = file.value.pointer_mut(&format!("/hooks/{event}")) {
                groups.retain_mut(|group| {
                    let Some(Value::Array(hooks)) = group.get_mut("hooks").filter(|hooks| **hooks != json!([])) else {
                        return true;
                    };
                    hooks.retain(|hook| !is_ours(&hook["command"]));
                    !hooks.is_empty()
                });
            }
            file.merge(&json!({ "hooks": { event: wanted } }))?;
        }
        Ok(())
    }

    /// What a hook of Voter's in the project gives an option.
    pub fn option(&self, root: &Path, option: &str) -> Option<String> {
        self.installed_words(root).into_iter().skip_while(|word| word != option).nth(1)
    }

    /// A file that is broken is refused when it is to be written.
    fn installed_words(&self, root: &Path) -> Vec<String> {
        let files: Vec<_> =
            self.files.iter().filter_map(|file| Json::read_with_comments(root.join(file)).ok()).collect();
        files.iter().flat_map(|file| installed(file, self.before)).flat_map(|it| self.effective_words(&it)).collect()
    }

    /// A hook that gates the shell and does not watch it is strict, with no flag that says so.
    fn effective_words(&self, found: &InstalledHook) -> Vec<String> {
        let mut words = words(&found.hook["command"]);
        let gates_shell = found.matcher.is_some_and(|tools| self.shell_tools.iter().any(|tool| tools.contains(tool)));
        if gates_shell && !words.iter().any(|word| word == "--watch") {
            words.push("--strict".into());
        }
        words
    }
}

pub fn installed<'a>(file: &'a Json, event: &str) -> impl Iterator<Item = InstalledHook<'a>> + use<'a> {
    let items = |list: &'a Value| list.as_array().into_iter().flatten().enumerate();
    let all = items(&file.value["hooks"][event]).flat_map(move |(outer, group)| {
        let matcher = group["matcher"].as_str();
        items(&group["hooks"]).map(move |(inner, hook)| InstalledHook { hook, matcher, index: (outer, inner) })
    });
    all.filter(|found| is_ours(&found.hook["command"]))
}

pub fn is_ours(command: &Value) -> bool {
    matches!(&words(command)[..], [program, verb, ..] if program.rsplit('/').next() == Some("voter") && verb == "hook")
}

fn words(command: &Value) -> Vec<String> {
    command.as_str().and_then(shlex::split).unwrap_or_default()
}
