//! What an agent tells a hook. Most names are Claude Code's, which the others have taken over.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::api::tools::Tool;
use crate::client::config::non_blank;

#[derive(Deserialize)]
pub struct HookInput {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    pub turn_id: Option<String>,
    cwd: Option<String>,
    /// Codex's own folder, where `cwd` is that of a command.
    pub workspace_cwd: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    pub tool_input: Value,
    /// What only some agents send.
    #[serde(flatten)]
    pub more: Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HookEvent {
    BeforeTool,
    AfterTool,
    Stop,
    Other,
}

/// What a tool does to the project.
pub enum ToolEffect {
    Nothing,
    /// One of Voter's.
    Voter(Tool),
    Shell,
    /// Every file that it could touch. A relative path starts at `cwd`.
    Edit(Vec<PathBuf>),
    /// It may edit files, and we cannot tell which.
    Unknown,
}

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("stdin is not a hook's JSON: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("stdin is not a hook's JSON: it has no tool_name")]
    NoTool,
    #[error("{0} names no file")]
    NoFile(String),
    #[error("{0:?} is not there, so the tool would pick another file of that name; give the absolute path")]
    Ambiguous(String),
}

impl HookInput {
    pub fn parse(bytes: &[u8]) -> Result<Self, InputError> {
        Ok(serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))?)
    }

    pub fn event_name(&self) -> Option<&str> {
        non_blank(self.hook_event_name.as_deref()).or(self.text("hookEventName"))
    }

    pub fn event(&self) -> HookEvent {
        match self.event_name().map(str::to_ascii_lowercase).as_deref() {
            None | Some("pretooluse" | "beforetool") => HookEvent::BeforeTool,
            Some("posttooluse" | "posttoolusefailure" | "aftertool") => HookEvent::AfterTool,
            // Copilot CLI says the same when a subagent is done.
            Some("stop") if self.text("parent_agent_id").is_some() => HookEvent::Other,
            Some("stop" | "afteragent") => HookEvent::Stop,
            // A call that names a tool is judged, whatever its event is called.
            Some(_) if self.tool_name.is_some() => HookEvent::BeforeTool,
            Some(_) => HookEvent::Other,
        }
    }

    /// The conversation. A subagent's is that of its parent.
    pub fn run(&self) -> Option<&str> {
        let parent = self.text("parent_agent_id").filter(|_| self.text("agent_id") == self.session_id.as_deref());
        parent.or(self.text("conversation_id")).or(non_blank(self.session_id.as_deref())).or(self.text("sessionId"))
    }

    /// Whether the turn goes on only because a hook held it, or the user has broken it off.
    pub fn is_continuation(&self) -> bool {
        let is_repeat = self.more["stop_hook_active"] == true || self.more["loop_count"].as_u64() > Some(0);
        is_repeat || self.text("status").is_some_and(|status| status != "completed")
    }

    pub fn tool_use_id(&self) -> Option<&str> {
        self.text("tool_use_id")
    }

    pub fn command(&self) -> &str {
        self.tool_input["command"].as_str().unwrap_or_default()
    }

    /// Whether the tool returns while its command still runs.
    pub fn runs_in_background(&self) -> bool {
        let flags = ["run_in_background", "is_background", "isBackground", "detach"];
        let was_asked = self.tool_input["mode"] == "async" || flags.iter().any(|flag| self.tool_input[flag] == true);
        // Claude Code and Copilot CLI also move a slow command there by themselves.
        let copilots = self.more["tool_result"]["text_result_for_llm"].as_str().unwrap_or_default();
        let was_moved =
            self.more["tool_response"]["backgroundTaskId"].is_string() || copilots.contains("is still running after");
        self.is_tool(&["Monitor"]) || was_asked || was_moved
    }

    /// What a tool gave, as JSON.
    pub fn response(&self) -> String {
        let found = ["tool_response", "tool_result", "tool_output"].iter().find_map(|name| self.more.get(name));
        found.map(Value::to_string).unwrap_or_default()
    }

    fn text(&self, name: &str) -> Option<&str> {
        non_blank(self.more[name].as_str())
    }

    pub fn tool(&self) -> &str {
        self.tool_name.as_deref().unwrap_or_default().trim()
    }

    pub fn is_tool(&self, names: &[&str]) -> bool {
        names.iter().any(|name| name.eq_ignore_ascii_case(self.tool()))
    }

    /// `None` for a tool that is in no list.
    pub fn classify(&self, edit: &[&str], shell: &[&str], harmless: &[&str]) -> Result<Option<ToolEffect>, InputError> {
        Ok(if self.is_tool(edit) {
            Some(ToolEffect::Edit(self.files()?))
        } else if self.is_tool(shell) {
            Some(ToolEffect::Shell)
        } else {
            self.is_tool(harmless).then_some(ToolEffect::Nothing)
        })
    }

    pub fn cwd(&self) -> Option<&str> {
        non_blank(self.cwd.as_deref())
    }

    pub fn argument(&self, name: &str) -> Result<Option<&str>, InputError> {
        Ok(non_blank(Option::deserialize(&self.tool_input[name])?))
    }

    /// The files of a tool that is known to edit, in whichever way its agent names them.
    fn files(&self) -> Result<Vec<PathBuf>, InputError> {
        let mut files = Vec::new();
        for name in ["file_path", "notebook_path", "filePath", "path"] {
            files.extend(self.argument(name)?);
        }
        let lists = ["files", "replacements"].iter().filter_map(|name| self.tool_input[name].as_array());
        for item in lists.flatten() {
            files.push(non_blank(item.as_str().or(item["filePath"].as_str())).ok_or_else(|| self.no_file())?);
        }
        if files.is_empty() { Err(self.no_file()) } else { Ok(files.into_iter().map(PathBuf::from).collect()) }
    }

    fn no_file(&self) -> InputError {
        InputError::NoFile(self.tool().to_owned())
    }

    /// The file of a tool that edits one.
    pub fn file(&self) -> Result<&str, InputError> {
        let file = self.argument("file_path")?.or(self.argument("notebook_path")?);
        file.ok_or_else(|| self.no_file())
    }
}
