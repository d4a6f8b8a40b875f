//! The manifest against WithVibe's rules, and the files that name what the program has.

use serde_json::{Value, json};

use crate::support::*;

/// Its registry can never exist. Docker would look a name with none up on its public hub.
const IMAGE: &str = concat!("local.invalid/voter:", env!("CARGO_PKG_VERSION"));

fn manifest() -> Value {
    yaml_serde::from_str(include_str!("../../manifest.yaml")).unwrap()
}

#[test]
fn the_manifest_keeps_to_the_hosts_rules() {
    let mut manifest = manifest();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    for (key, longest) in [("name", 120), ("description", 500), ("version", 40), ("agentInstructions", 2_000)] {
        let text = manifest.as_object_mut().unwrap().remove(key).unwrap();
        assert!((1..=longest).contains(&text.as_str().unwrap().encode_utf16().count()), "{key}");
    }
    // A change of id would drop every board at the update.
    let fixed = json!({
        "id": "withvibe.voter",
        "image": IMAGE,
        "icon": "check-square",
        "scope": "env",
        "storage": { "kind": "shared-postgres" },
        "ui": { "path": "/ui", "websocket": false },
        "mcp": { "enabled": true, "path": "/mcp" },
    });
    assert_eq!(manifest, fixed);
}

#[test]
fn the_manual_builds_and_extends_the_manifests_image() {
    let words = include_str!("../../docs/withvibe.md").split([' ', '\n', '`']);
    let images: Vec<_> = words.filter(|word| word.contains("/voter:0.")).collect();
    assert_eq!(images, [IMAGE; 3]);
}

#[tokio::test]
async fn the_instructions_and_the_manual_name_every_tool() {
    let listed = Board::start().await.agent().rpc("tools/list", json!({})).await.json();
    let tools = listed["result"]["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 9);
    for name in tools.iter().map(|tool| tool["name"].as_str().unwrap()) {
        assert_has(include_str!("../../docs/reference.md"), name);
        if name != "voter_check_edit" {
            assert_has(manifest()["agentInstructions"].as_str().unwrap(), name);
        }
    }
}

#[tokio::test]
async fn the_manual_names_every_variable() {
    let help = Finished::of(&mut voter("run --help"), "").await.succeeded();
    let variables: Vec<_> =
        help.split("[env:").skip(1).map(|rest| rest.trim().split(['=', ']']).next().unwrap()).collect();
    assert!(variables.contains(&"DATABASE_URL"), "{help}");
    for variable in variables {
        assert_has(include_str!("../../docs/reference.md"), &format!("`{variable}`"));
    }
}

#[test]
fn each_room_uses_only_those_below_it() {
    let rooms: [(&str, &[&str]); 10] = [
        ("domain", &[]),
        ("api", &["domain"]),
        ("receipt", &["domain"]),
        ("store", &["domain"]),
        ("git", &["domain"]),
        ("client", &["git", "receipt", "api", "domain", "web_client"]),
        ("serve", &["store", "receipt", "api", "domain", "web_client"]),
        ("resolve", &["store", "api", "domain", "web_client"]),
        ("run", &["web_client"]),
        ("web_client.rs", &[]),
    ];
    for (room, below) in rooms {
        let found = std::process::Command::new("grep")
            .args(["-rhoE", "crate::[a-z_]+", &format!("{}/src/{room}", env!("CARGO_MANIFEST_DIR"))])
            .output()
            .unwrap();
        assert_ne!(found.status.code(), Some(2), "{room}");
        for used in String::from_utf8(found.stdout).unwrap().lines().map(|line| &line["crate::".len()..]) {
            assert!(used == room || below.contains(&used), "{room} uses {used}");
        }
    }
}
