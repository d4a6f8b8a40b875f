//! A Gitea of the test's own, on loopback, with three users.

use std::path::Path;

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use crate::support::*;

pub const PASSWORD: &str = "made-up-password";
pub const RUNNER_TOKEN: &str = "made-up-token-that-registers-a-runner-00";

pub struct Gitea {
    pub address: String,
    _server: Process,
    _folder: TempDir,
}

fn gitea(folder: &Path, arguments: &str) -> Command {
    // Gitea does not run as root.
    let as_user = if rustix::process::geteuid().is_root() { "unshare --user --map-user=nobody" } else { "" };
    let mut command = Command::new("sh");
    command.args(["-c", &format!("exec {as_user} gitea --work-path \"$HOME\" --config \"$HOME/app.ini\" {arguments}")]);
    command.env_clear().env("PATH", std::env::var("PATH").unwrap()).env("HOME", folder).current_dir(folder);
    command.env("GITEA_RUNNER_REGISTRATION_TOKEN", RUNNER_TOKEN);
    let piped = std::process::Stdio::piped;
    command.stdin(piped()).stdout(piped()).stderr(piped()).kill_on_drop(true);
    command
}

impl Gitea {
    pub async fn start() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let settings = format!(
            "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n\
             DISABLE_SSH = true\nOFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000\n\
             [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1\n[cron.update_checker]\nENABLED = false\n\
             [log]\nLEVEL = Warn\n"
        );
        std::fs::write(folder.path().join("app.ini"), settings).unwrap();
        let user = |name| {
            format!(
                "admin user create --username {name} --password {PASSWORD} --email {name}@example.com --must-change-password=false"
            )
        };
        for arguments in ["migrate".to_owned(), user("team"), user("dev"), user("bot")] {
            Finished::of(&mut gitea(folder.path(), &arguments), "").await.succeeded();
        }
        let (server, address) = (Process::spawn(&mut gitea(folder.path(), "web")), format!("127.0.0.1:{port}"));
        let browser = Browser::new(&format!("http://{address}"));
        eventually("Gitea is up", async || browser.get("/api/healthz").await.status == 200).await;
        Self { address, _server: server, _folder: folder }
    }

    pub fn remote(&self, user: &str, owner: &str) -> String {
        format!("http://{user}:{PASSWORD}@{}/{owner}/shop.git", self.address)
    }

    /// `route` starts with a method.
    pub async fn try_api(&self, user: &str, route: &str, body: Value) -> Reply {
        let (method, path) = route.split_once(' ').unwrap();
        let request = Browser::new(&format!("http://{}/api/v1", self.address))
            .request(Method::from_bytes(method.as_bytes()).unwrap(), path);
        Reply::to(request.basic_auth(user, Some(PASSWORD)).json(&body)).await
    }

    pub async fn api(&self, user: &str, route: &str, body: Value) -> Value {
        let reply = self.try_api(user, route, body).await;
        assert!((200..300).contains(&reply.status), "{route}: {reply:?}");
        reply.text.parse().unwrap_or_default()
    }

    pub async fn get(&self, path: &str) -> Value {
        self.api("team", &format!("GET /repos/team/shop{path}"), json!({})).await
    }
}
