//! How a hook's words reach each agent's model. Most take exit 2 and stderr, and two hear only JSON.

use serde_json::{Value, json};

use crate::client::input::{Input, variable};

/// The default lets the agent go on.
#[derive(Default)]
pub struct Answer {
    /// For stdout.
    pub json: Option<Value>,
    /// For stderr, with exit 2.
    pub objection: Option<String>,
}

/// The program that runs the hook.
#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    CopilotCli,
    Cursor,
    Other,
}

impl Host {
    pub fn of(input: Option<&Input>) -> Self {
        // Copilot CLI sets this for hooks alone, so no agent that it starts inherits it.
        match input.and_then(|input| input.more.get("cursor_version")) {
            Some(_) => Self::Cursor,
            None if variable("COPILOT_PROJECT_DIR").is_some() => Self::CopilotCli,
            None => Self::Other,
        }
    }

    /// Keeps a tool from running.
    pub fn refuse(self, words: String) -> Answer {
        match self {
            Self::CopilotCli => {
                // In Claude Code's form too, so that a wrong guess of the host lets nothing through.
                let mut denial = json!({ "permissionDecision": "deny", "permissionDecisionReason": signed(&words) });
                denial["hookSpecificOutput"] = denial.clone();
                denial["hookSpecificOutput"]["hookEventName"] = "PreToolUse".into();
                only_json(denial)
            }
            Self::Cursor => {
                let denial =
                    json!({ "permission": "deny", "agent_message": signed(&words), "user_message": signed(&words) });
                Answer { json: Some(denial), objection: Some(words) }
            }
            Self::Other => objection(words),
        }
    }

    /// After a tool, whose effect stays.
    pub fn object(self, words: String) -> Answer {
        match self {
            Self::CopilotCli => only_json(json!({ "additionalContext": signed(&words) })),
            Self::Cursor => only_json(json!({ "additional_context": signed(&words) })),
            Self::Other => objection(words),
        }
    }

    /// Keeps the turn from ending.
    pub fn hold(self, words: String) -> Answer {
        match self {
            Self::CopilotCli => only_json(json!({ "decision": "block", "reason": signed(&words) })),
            Self::Cursor => only_json(json!({ "followup_message": signed(&words) })),
            Self::Other => objection(words),
        }
    }

    /// Tells the user, and after a tool the model. It stops nothing.
    pub fn notify(self, input: &Input, words: &str) -> Answer {
        only_json(match self {
            Self::CopilotCli => json!({ "additionalContext": words }),
            Self::Cursor => json!({ "additional_context": words }),
            Self::Other if input.tool().is_empty() => json!({ "systemMessage": words }),
            Self::Other => {
                let context = json!({ "hookEventName": input.event_name(), "additionalContext": words });
                json!({ "systemMessage": words, "hookSpecificOutput": context })
            }
        })
    }
}

/// As words on stderr are.
fn signed(words: &str) -> String {
    format!("voter: {words}")
}

fn only_json(json: Value) -> Answer {
    Answer { json: Some(json), objection: None }
}

fn objection(words: String) -> Answer {
    Answer { json: None, objection: Some(words) }
}
