//! Follows `docs/team.md` with its own commands, changing only addresses, ports and the certificate's place.

use std::os::unix::fs::PermissionsExt;

use reqwest::{Certificate, Client, redirect};
use serde_json::json;

use crate::support::*;

const PAGE: &str = include_str!("../../../docs/team.md");

const CERTIFICATE: &str = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem \
    -out cert.pem -subj /CN=voter -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";

fn nginx(machine: &Workspace, server: &str) -> Process {
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
    let own = "daemon off; master_process off; pid nginx.pid; events {}";
    machine.write("nginx.conf", &format!("{own} http {{ access_log off; {} {server} }}", folders.concat()));
    let start = r#"PATH=$PATH:/usr/sbin exec nginx -p "$PWD" -c nginx.conf -e stderr"#;
    Process::spawn(machine.command("sh").args(["-c", start]))
}

#[tokio::test]
async fn the_team_page_leads_from_nothing_to_a_verified_commit() {
    let (mut server, mut laptop) = tokio::join!(Workspace::new(), Workspace::new());
    let (port, front) = (free_port(), format!("127.0.0.1:{}", free_port()));
    let page = PAGE
        .replace("https://voter.example.com", &format!("https://{front}"))
        .replace("listen 443", &format!("listen {front}"))
        .replace(":8080", &format!(":{port}"))
        .replace("/etc/ssl/voter", server.root.to_str().unwrap());
    let blocks: Vec<_> = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1).collect();
    let [start, proxy, invite, set_up, propose, rules, verify] = blocks[..] else {
        panic!("each block needs a step here")
    };

    // Under root, PostgreSQL runs as another user.
    let data = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempdir_in("/tmp").unwrap();
    server
        .variables
        .extend([("PORT", port.to_string()), ("VOTER_DATA_DIR", format!("{}/data", data.path().display()))]);
    let mut run = Process::spawn(server.command("sh").args(["-ec", &start.replace("voter run", "exec voter run")]));
    run.says("/ui/join/").await;
    server.run(CERTIFICATE).await;
    let _nginx = nginx(&server, proxy);
    let printed = server.run(invite).await;

    #[allow(deprecated, reason = "it is the provider that the program uses")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let trusted = Certificate::from_pem(server.read("cert.pem").as_bytes()).unwrap();
    let https = Client::builder().tls_certs_only([trusted]).no_proxy().redirect(redirect::Policy::none());
    let (https, origin) = (https.build().unwrap(), format!("https://{front}"));
    eventually("nginx is up", async || Reply::to(https.get(format!("{origin}/health"))).await.status == 200).await;
    let submit = async |url: &str, cookie: &str, form: &str| {
        let request = https.post(url).header("origin", &origin).header("cookie", cookie);
        Reply::to(request.header("content-type", "application/x-www-form-urlencoded").body(form.to_owned())).await
    };
    let first_link = printed.split_whitespace().find(|word| word.starts_with(&origin)).unwrap();
    let mut cookies = vec![submit(first_link, "", "name=Ada").await.session()];
    let team = Reply::to(https.get(format!("{origin}/ui/team")).header("cookie", &cookies[0])).await;
    for form in ["name=Ben", "name=Chen"] {
        cookies.push(submit(&team.shown("#invitations [data-url]"), "", form).await.session());
    }
    let approve = async |member: usize, id: i64| {
        submit(&format!("{origin}/ui/proposal/{id}/vote"), &cookies[member], "vote=approve").await
    };

    laptop.variables.push(("SSL_CERT_FILE", server.path("cert.pem").to_str().unwrap().to_owned()));
    let mut init = laptop.in_terminal(&format!("mkdir .claude; {set_up}"));
    assert!(init.word("/ui/device").await.starts_with(&origin));
    submit(&format!("{origin}/ui/device"), &cookies[0], &init.login_form().await).await.ok();
    assert_eq!(init.exit_code().await, Some(0), "{}", init.output());
    assert_has(&init.output(), "takes you for Ada");
    assert_eq!(laptop.try_run("grep -rE 'voter_[0-9a-f]{64}' .").await.code, Some(1));
    server.run(rules).await;
    laptop.run("git add .; git commit -qm Gate; git update-ref refs/remotes/origin/main HEAD").await;
    // It takes more than nginx lets through by default.
    laptop.write("db/orders.sql", &"CREATE INDEX ON orders (placed_at);\n".repeat(40_000));
    laptop.run("git add .; git commit -qm Index").await;
    let mut waiting = Process::spawn(laptop.command("sh").args(["-ec", propose]));
    waiting.says("#1").await;

    let online = &verify.replace("--offline", "");
    let ci =
        async || laptop.try_run(&format!("export HOME=/none VOTER_TOKEN={}\n{online}", server.read("ci.token"))).await;
    let edit =
        json!({ "tool_name": "Edit", "tool_input": { "file_path": laptop.path("db/orders.sql") }, "cwd": laptop.root });
    let hook = format!("echo '{edit}' | voter hook");
    approve(0, 1).await.refused(403, "proposer");
    approve(1, 1).await.ok();
    assert_eq!((ci().await.code, laptop.try_run(&hook).await.code), (Some(1), Some(2)));
    approve(2, 1).await.ok();
    laptop.try_run(&hook).await.is_silent();
    assert_eq!(waiting.exit_code().await, Some(0));
    laptop.run("git commit -qm Receipt").await;
    assert_has(&ci().await.succeeded(), "Chen");
    laptop.run("voter logout").await;
    laptop.try_run(verify).await.succeeded();
    laptop.try_run(online).await.failed(2, "voter login");

    run.signal(rustix::process::Signal::TERM);
    assert_eq!(run.exit_code().await, Some(0));
}
