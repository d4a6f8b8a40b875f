use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use super::{Finished, PROGRAM, Process};

/// A developer's machine: a small repository, an empty home beside it, and `voter` on the path.
pub struct Workspace {
    pub root: PathBuf,
    pub variables: Vec<(&'static str, String)>,
    program: &'static str,
    _folder: TempDir,
}

/// One conversation of an agent, as its hooks see it.
pub struct Session<'a> {
    workspace: &'a Workspace,
    hook: String,
    id: String,
}

impl Workspace {
    pub async fn new() -> Self {
        Self::with_program(PROGRAM).await
    }

    pub async fn with_program(program: &'static str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let at = |name| top.join(name).to_str().unwrap().to_owned();
        let programs = Path::new(program).parent().unwrap().display();
        let path = format!("{programs}:{}", std::env::var("PATH").unwrap());
        let variables =
            vec![("HOME", at("home")), ("TMPDIR", at("tmp")), ("PATH", path), ("GIT_CONFIG_NOSYSTEM", "1".into())];
        let workspace = Self { root: top.join("shop"), variables, program, _folder: folder };
        fs::create_dir(at("tmp")).unwrap();
        for (file, text) in [("src/a.txt", "one\n"), ("README.md", "Shop\n"), (".gitignore", "/build\n")] {
            workspace.write(file, text);
        }
        workspace.write("../home/.gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n");
        workspace.run("git init -q -b main; git add .; git commit -qm Begin").await;
        workspace
    }

    /// Puts `jj`, and a git that knows reftables, first on the path. `bin/test` installs them.
    pub fn use_newer_tools(&mut self) {
        let (_, path) = self.variables.iter_mut().find(|(name, _)| *name == "PATH").unwrap();
        *path = format!("{}/target/vcs/bin:{path}", env!("CARGO_MANIFEST_DIR"));
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables.iter().cloned()).current_dir(&self.root).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a shell script that must succeed, and returns what it prints.
    pub async fn run(&self, script: &str) -> String {
        self.try_run(script).await.succeeded()
    }

    pub async fn try_run(&self, script: &str) -> Finished {
        Finished::of(self.command("sh").args(["-ec", script]), "").await
    }

    /// Starts a shell script as somebody would at a terminal.
    pub fn in_terminal(&self, script: &str) -> Process {
        Process::spawn(self.command("script").args(["--quiet", "--return", "--command", script, "/dev/null"]))
    }

    /// `../` leads out of the repository.
    pub fn path(&self, file: &str) -> PathBuf {
        file.strip_prefix("../").map_or_else(|| self.root.join(file), |file| self.root.with_file_name(file))
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn has(&self, file: &str) -> bool {
        self.path(file).exists()
    }

    pub fn session(&self, board: &str, options: &str) -> Session<'_> {
        Session {
            workspace: self,
            hook: format!("hook --url {board}/mcp {options}"),
            id: rand::random::<u64>().to_string(),
        }
    }
}

impl Session<'_> {
    /// Calls the hook. `fields` are added to those that every call has.
    pub async fn call(&self, event: &str, fields: &Value) -> Finished {
        let mut input = json!({ "session_id": self.id, "cwd": self.workspace.root, "hook_event_name": event });
        input.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let mut command = self.workspace.command(self.workspace.program);
        Finished::of(command.args(self.hook.split_whitespace()), &input.to_string()).await
    }

    pub async fn before(&self, tool: &str, arguments: Value) -> Finished {
        self.call("PreToolUse", &json!({ "tool_name": tool, "tool_input": arguments })).await
    }

    pub async fn edit(&self, file: &str) -> Finished {
        self.before("Edit", json!({ "file_path": self.workspace.path(file) })).await
    }

    /// What the hook says after a shell command, during which `work` is done.
    pub async fn around(&self, work: impl Future) -> Finished {
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": "work" }, "tool_use_id": rand::random::<u64>().to_string() });
        self.call("PreToolUse", &call).await.is_silent();
        work.await;
        self.call("PostToolUse", &call).await
    }

    pub async fn shell(&self, script: &str) -> Finished {
        self.around(self.workspace.run(script)).await
    }

    pub async fn stop(&self) -> Finished {
        self.call("Stop", &json!({ "stop_hook_active": false })).await
    }
}

impl Finished {
    #[track_caller]
    pub fn is_silent(&self) {
        assert_eq!((self.code, self.stdout.as_str(), self.stderr.as_str()), (Some(0), "", ""));
    }
}
