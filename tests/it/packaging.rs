//! The manifest against WithVibe's rules, and the files that name what the program has.

use serde_json::{Value, json};

use crate::support::*;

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
        "image": "local/voter:0.1",
        "icon": "check-square",
        "scope": "env",
        "storage": { "kind": "shared-postgres" },
        "ui": { "path": "/ui", "websocket": false },
        "mcp": { "enabled": true, "path": "/mcp" },
    });
    assert_eq!(manifest, fixed);
}

#[tokio::test]
async fn the_instructions_and_the_manual_name_every_tool() {
    let listed = Board::start().await.agent().rpc("tools/list", json!({})).await.json();
    let tools = listed["result"]["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 7);
    for name in tools.iter().map(|tool| tool["name"].as_str().unwrap()) {
        assert_has(include_str!("../../docs/tools.md"), name);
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
        assert_has(include_str!("../../docs/configuration.md"), &format!("`{variable}`"));
    }
}
