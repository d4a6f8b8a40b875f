//! A file's name, and the other spellings under which some file system would open the same file.

use unicode_normalization::UnicodeNormalization;

/// A clean path from a repository's root.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FilePath {
    pub path: String,
    pub(super) folded: String,
    pub(super) gate_file: Option<GateFile>,
}

/// A kind of file that could switch the gate off. Only a pattern of the same kind covers it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum GateFile {
    Git,
    /// It names the board that the hook asks.
    Voter,
    Settings,
    /// The CI job that `voter init` writes.
    Workflow,
    /// A link in its place would bring other settings.
    SettingsFolder,
}

impl FilePath {
    pub fn new(path: &str) -> Self {
        let folded = fold(path);
        // Windows ignores a stream's name, and dots and spaces at the end.
        let names = folded.split('/').map(|name| name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' ']));
        let folded = names.collect::<Vec<_>>().join("/");
        Self { path: path.to_owned(), gate_file: GateFile::of(&folded), folded }
    }

    pub fn configures_the_gate(&self) -> bool {
        self.gate_file.is_some()
    }

    /// Wider: an agent's skills and subagents are Markdown, and can carry hooks and permissions.
    pub fn may_configure_an_agent(&self) -> bool {
        self.configures_the_gate()
            || self.folded.split('/').any(|name| matches!(name, ".claude" | ".codex" | ".gemini" | ".copilot"))
    }
}

pub fn configures_the_gate(path: &str) -> bool {
    FilePath::new(path).configures_the_gate()
}

impl GateFile {
    pub fn of(folded: &str) -> Option<Self> {
        if folded.split('/').any(|name| matches!(name, ".git" | "git~1")) {
            return Some(Self::Git);
        }
        if folded.split('/').any(|name| name == ".voter") {
            return Some(Self::Voter);
        }
        let mut names = folded.rsplit('/');
        let is_settings = |name: &str| name.strip_suffix(".json").is_some_and(|stem| stem.starts_with("settings"));
        match (names.next()?, names.next()) {
            (".mcp.json" | ".claude.json", _)
            | ("hooks.json" | "config.toml" | ".env", Some(".codex"))
            | (".env", Some(".gemini")) => Some(Self::Settings),
            (name, Some(".claude" | ".gemini")) if is_settings(name) => Some(Self::Settings),
            (name, Some("copilot")) if is_settings(name) && names.clone().next() == Some(".github") => {
                Some(Self::Settings)
            }
            (_, Some("hooks")) if names.next() == Some(".github") => Some(Self::Settings),
            (name, Some("workflows")) if name.starts_with("voter") => Some(Self::Workflow),
            (".claude" | ".codex" | ".gemini", _) | ("hooks" | "copilot", Some(".github")) => {
                Some(Self::SettingsFolder)
            }
            _ => None,
        }
    }
}

/// One spelling for all that macOS or Windows take for the same name.
pub(super) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let ignored = ['\u{200C}'..='\u{200F}', '\u{202A}'..='\u{202E}', '\u{206A}'..='\u{206F}', '\u{FEFF}'..='\u{FEFF}'];
    let is_ignored = |letter: &char| ignored.iter().any(|range| range.contains(letter));
    text.nfd().filter(|c| !is_ignored(c)).flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
}
