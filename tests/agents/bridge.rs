//! A stock WithVibe install, with a network namespace for each container.

use std::process::Command;

use crate::isolated_with;
use crate::support::{Board, Finished, Postgres, Process, Workspace, eventually};

const GATEWAY: &str = "10.0.0.1";

/// On a link of its own to the board's namespace.
struct Container(Process);

fn run(script: &str) {
    assert!(Command::new("sh").args(["-ec", script]).status().unwrap().success(), "{script}");
}

impl Container {
    async fn at(machine: &Workspace, address: &str) -> Self {
        let process = Process::spawn(machine.command("unshare").args(["--net", "sleep", "600"]));
        let pid = process.pid();
        let namespace = |pid: &str| std::fs::read_link(format!("/proc/{pid}/ns/net")).unwrap();
        eventually("it has its namespace", async || namespace(&pid.to_string()) != namespace("self")).await;
        run(&format!(
            "ip link add name veth{pid} type veth peer name eth0 netns {pid}
             ip address add {GATEWAY} peer {address} dev veth{pid}; ip link set veth{pid} up
             nsenter --target {pid} --net sh -ec 'ip address add {address} peer {GATEWAY} dev eth0; ip link set eth0 up'"
        ));
        Self(process)
    }

    /// Runs `voter` in it, claiming to be Ada, and claiming nothing of where it is.
    async fn voter(&self, machine: &Workspace, board: &Board, command: &str) -> Finished {
        let url = board.url.replace("127.0.0.1", GATEWAY);
        let edit = serde_json::json!({ "tool_name": "Edit", "tool_input": { "file_path": "b" }, "cwd": machine.root });
        let voter = format!("nsenter --target {} --net voter {command} --url {url} --user u-ada", self.0.pid());
        machine.try_run(&format!("echo '{edit}' | {voter}")).await
    }
}

#[test]
fn only_in_a_stock_install_the_tools_answer_only_the_apis_address() {
    isolated_with(&["--as-host"], async {
        let machine = Workspace::new().await;
        let name_api =
            |address| machine.write("../hosts", &format!("127.0.0.1 localhost postgres\n{address} api.withvibe\n"));
        name_api("10.0.0.2");
        run(&format!("mount --bind {} /etc/hosts", machine.path("../hosts").display()));
        machine.write("b", "new");
        let database = Postgres::shared().provision().await;
        let install = async |host: &str, api: &str| {
            let url = database.url().replace("127.0.0.1", host);
            let host = [("ENV_ID", "env-1"), ("WORKSPACE_ID", "ws-1"), ("VOTER_BIND", "0.0.0.0")];
            Board::on(database.clone(), &[&host[..], &[("DATABASE_URL", &url), ("VOTER_WITHVIBE_URL", api)]].concat())
                .await
        };
        let board = install("postgres", "").await;
        let (api, app) = (Container::at(&machine, "10.0.0.2").await, Container::at(&machine, "10.0.0.3").await);
        let is_let_in = async |container: &Container, board: &Board| {
            container.voter(&machine, board, "propose -m B").await.succeeded();
            container.voter(&machine, board, "hook").await.failed(2, "still being voted on");
        };
        let is_refused = async |container: &Container, cause: &str| {
            for command in ["propose -m C", "hook"] {
                let refusal = container.voter(&machine, &board, command).await;
                assert!(refusal.code != Some(0) && refusal.stderr.contains(cause), "{refusal:?}");
            }
        };
        is_let_in(&api, &board).await;
        is_refused(&app, "this came from 10.0.0.3, which is not api.withvibe").await;
        let posing = board.stranger().with("x-forwarded-for", "10.0.0.2").with("host", "api.withvibe");
        posing.get("/mcp/caller").await.refused(403, "only WithVibe's MCP bridge");
        board.stranger().get("/health").await.ok();

        let recreated = Container::at(&machine, "10.0.0.4").await;
        is_let_in(&api, &board).await;
        name_api("10.0.0.4");
        is_let_in(&recreated, &board).await;
        is_refused(&api, "this came from 10.0.0.2").await;
        name_api("#");
        is_refused(&app, "cannot look up api.withvibe").await;
        assert_eq!(board.database.count("proposal").await, 1);

        for (host, api) in [("127.0.0.1", ""), ("localhost", ""), ("postgres", "http://10.0.0.4:4000")] {
            is_let_in(&app, &install(host, api).await).await;
        }
    });
}
