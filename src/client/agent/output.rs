//! How a hook's words reach each agent's model. Most take exit 2 and stderr, and two hear only JSON.

use serde_json::{Value, json};

use super::input::HookInput;
use crate::client::env_var;

/// The default lets the agent go on.
#[derive(Default)]
pub struct HookOutput {
    /// For stdout.
    pub json: Option<Value>,
    /// For stderr, with exit 2.
    pub error: Option<String>,
}

/// The program that runs the hook.
#[derive(Clone, Copy, PartialEq)]
pub enum HookRunner {
    CopilotCli,
    Cursor,
    Other,
}

impl HookRunner {
    pub fn of(input: Option<&HookInput>) -> Self {
        // Copilot CLI sets this for hooks alone, so no agent that it starts inherits it.
        match input.and_then(|input| input.more.get("cursor_version")) {
            Some(_) => Self::Cursor,
            None if env_var("COPILOT_PROJECT_DIR").is_some() => Self::CopilotCli,
            None => Self::Other,
        }
    }

    /// Keeps a tool from running.
    pub fn deny_tool(self, message: String) -> HookOutput {
        match self {
            Self::CopilotCli => {
                // In Claude Code's form too, so that a wrong guess of the host lets nothing through.
                let mut denial =
                    json!({ "permissionDecision": "deny", "permissionDecisionReason": prefixed(&message) });
                denial["hookSpecificOutput"] = denial.clone();
                denial["hookSpecificOutput"]["hookEventName"] = "PreToolUse".into();
                only_json(denial)
            }
            Self::Cursor => {
                let shown = prefixed(&message);
                let denial = json!({ "permission": "deny", "agent_message": shown, "user_message": shown });
                HookOutput { json: Some(denial), error: Some(message) }
            }
            Self::Other => error(message),
        }
    }

    /// After a tool, whose effect stays.
    pub fn warn_after_tool(self, message: String) -> HookOutput {
        match self {
            Self::CopilotCli => only_json(json!({ "additionalContext": prefixed(&message) })),
            Self::Cursor => only_json(json!({ "additional_context": prefixed(&message) })),
            Self::Other => error(message),
        }
    }

    /// Keeps the turn from ending.
    pub fn block_stop(self, message: String) -> HookOutput {
        match self {
            Self::CopilotCli => only_json(json!({ "decision": "block", "reason": prefixed(&message) })),
            Self::Cursor => only_json(json!({ "followup_message": prefixed(&message) })),
            Self::Other => error(message),
        }
    }

    /// Tells the user, and after a tool the model. It stops nothing.
    pub fn notify(self, input: &HookInput, message: &str) -> HookOutput {
        only_json(match self {
            Self::CopilotCli => json!({ "additionalContext": message }),
            Self::Cursor => json!({ "additional_context": message }),
            Self::Other if input.tool().is_empty() => json!({ "systemMessage": message }),
            Self::Other => {
                let context = json!({ "hookEventName": input.event_name(), "additionalContext": message });
                json!({ "systemMessage": message, "hookSpecificOutput": context })
            }
        })
    }
}

/// As a message on stderr is.
fn prefixed(message: &str) -> String {
    format!("voter: {message}")
}

fn only_json(json: Value) -> HookOutput {
    HookOutput { json: Some(json), error: None }
}

fn error(message: String) -> HookOutput {
    HookOutput { json: None, error: Some(message) }
}
