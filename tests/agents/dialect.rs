//! How each agent is started, and how its model calls a tool and is told the result.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Copilot,
}

/// A tool's name and its arguments. Codex's model writes JavaScript, which is the argument of `exec`.
pub type Call = (String, Value);

impl Agent {
    pub fn program(self) -> PathBuf {
        let program = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/agents/node_modules/.bin/{self}"));
        assert!(program.exists(), "{self} is not installed; bin/test installs it");
        program
    }

    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["-p", "Go", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
            Self::Codex => &["exec", "--skip-git-repo-check", "-s", "workspace-write", "Go"],
            Self::Gemini => &["-m", "gemini-2.5-pro", "--yolo", "-p", "Go"],
            Self::Copilot => &["-p", "Go", "--allow-tool", "voter", "write", "shell"],
        }
    }

    pub fn variables(self, model: &str) -> Vec<(&'static str, &str)> {
        match self {
            Self::Claude => vec![
                ("ANTHROPIC_BASE_URL", model),
                ("ANTHROPIC_API_KEY", "made-up"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ],
            Self::Codex => vec![("MODEL_KEY", "made-up")],
            Self::Gemini => vec![("GOOGLE_GEMINI_BASE_URL", model), ("GEMINI_API_KEY", "made-up")],
            Self::Copilot => vec![
                ("COPILOT_PROVIDER_BASE_URL", model),
                ("COPILOT_PROVIDER_TYPE", "anthropic"),
                ("COPILOT_PROVIDER_API_KEY", "made-up"),
                ("COPILOT_MODEL", "test"),
                ("COPILOT_OFFLINE", "true"),
            ],
        }
    }

    /// A file of the user's own settings, from their home.
    pub fn user_settings(self, model: &str) -> (&'static str, String) {
        match self {
            Self::Claude => (".claude/settings.json", "{}".into()),
            Self::Copilot => (".copilot/settings.json", "{}".into()),
            Self::Codex => (
                ".codex/config.toml",
                format!(
                    "model_provider = 'test'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
                     [model_providers.test]\nname = 'test'\nbase_url = '{model}/v1'\nenv_key = 'MODEL_KEY'\n\
                     wire_api = 'responses'\n"
                ),
            ),
            Self::Gemini => {
                let settings = json!({
                    "security": { "auth": { "selectedType": "gemini-api-key" } },
                    "privacy": { "usageStatisticsEnabled": false },
                    "general": { "enableAutoUpdate": false },
                });
                (".gemini/settings.json", settings.to_string())
            }
        }
    }

    pub fn create(self, file: &Path) -> Call {
        match self {
            Self::Claude => ("Write".into(), json!({ "file_path": file, "content": "new\n" })),
            Self::Codex => patch(&format!("*** Add File: {}\n+new", file.display())),
            Self::Gemini => ("write_file".into(), json!({ "file_path": file, "content": "new\n" })),
            Self::Copilot => ("create".into(), json!({ "path": file, "file_text": "new\n" })),
        }
    }

    pub fn shell(self, command: &str) -> Call {
        match self {
            Self::Claude => ("Bash".into(), json!({ "command": command })),
            Self::Codex => script("exec_command", &json!({ "cmd": command, "login": false, "yield_time_ms": 30_000 })),
            Self::Gemini => ("run_shell_command".into(), json!({ "command": command })),
            Self::Copilot => {
                ("bash".into(), json!({ "command": command, "description": "Run it", "initial_wait": 120 }))
            }
        }
    }

    pub fn voter(self, tool: &str, arguments: Value) -> Call {
        match self {
            Self::Claude => (format!("mcp__voter__voter_{tool}"), arguments),
            Self::Codex => script(&format!("mcp__voter__voter_{tool}"), &arguments),
            Self::Gemini => (format!("mcp_voter_voter_{tool}"), arguments),
            Self::Copilot => (format!("voter-voter_{tool}"), arguments),
        }
    }

    /// The model's answer as server-sent events. With no call, it ends its turn.
    pub fn answer(self, id: usize, call: Option<Call>) -> String {
        let events = match self {
            Self::Claude | Self::Copilot => claude_events(id, call),
            Self::Codex => {
                let item = match call {
                    Some((name, input)) => {
                        json!({ "type": "custom_tool_call", "call_id": format!("call{id}"), "name": name, "input": input })
                    }
                    None => {
                        json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "Done." }] })
                    }
                };
                vec![
                    json!({ "type": "response.output_item.done", "item": item }),
                    json!({ "type": "response.completed", "response": { "id": format!("response{id}") } }),
                ]
            }
            Self::Gemini => {
                let part = call.map_or(
                    json!({ "text": "Done." }),
                    |(name, args)| json!({ "functionCall": { "name": name, "args": args } }),
                );
                vec![
                    json!({ "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }] }),
                ]
            }
        };
        let event = |event: &Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        events.iter().map(event).collect()
    }

    /// Agents also ask their model for titles and the like.
    pub fn is_main_loop(self, request: &Value) -> bool {
        self == Self::Codex || request["tools"].as_array().is_some_and(|tools| !tools.is_empty())
    }
}

pub fn patch(hunks: &str) -> Call {
    script("apply_patch", &format!("*** Begin Patch\n{hunks}\n*** End Patch").into())
}

pub fn script(tool: &str, argument: &Value) -> Call {
    ("exec".into(), format!("text(await tools.{tool}({argument}))").into())
}

fn claude_events(id: usize, call: Option<Call>) -> Vec<Value> {
    let (block, delta, stop_reason) = match call {
        Some((name, input)) => (
            json!({ "type": "tool_use", "id": format!("call{id}"), "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
        None => (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": "Done." }), "end_turn"),
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let message =
        json!({ "id": format!("message{id}"), "role": "assistant", "model": "test", "content": [], "usage": usage });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
}
