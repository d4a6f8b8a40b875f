//! The manifest against WithVibe's rules, the manual against the program, and the rooms against their arrows.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

/// Its registry can never exist. Docker would look a name with none up on its public hub.
const IMAGE: &str = concat!("local.invalid/voter:", env!("CARGO_PKG_VERSION"));
const REFERENCE: &str = include_str!("../../docs/reference.md");

fn manifest() -> Value {
    yaml_serde::from_str(include_str!("../../manifest.yaml")).unwrap()
}

#[test]
fn the_manifest_keeps_to_the_hosts_limits() {
    for (key, longest) in [("name", 120), ("description", 500), ("version", 40), ("agentInstructions", 2_000)] {
        let length = manifest()[key].as_str().unwrap().encode_utf16().count();
        assert!((1..=longest).contains(&length), "{key} has {length} characters");
    }
}

/// WithVibe would take another id for another plugin, and every board would be lost at the update.
#[test]
fn the_plugins_id_never_changes() {
    assert_eq!(manifest()["id"], "withvibe.voter");
}

#[test]
fn the_manifest_and_the_manual_name_this_releases_image() {
    assert_eq!(manifest()["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(manifest()["image"], IMAGE);
    let words = include_str!("../../docs/withvibe.md").split_whitespace();
    let images: HashSet<_> = words.filter(|word| word.contains("voter:0.")).collect();
    assert_eq!(images, HashSet::from([IMAGE]));
}

#[test]
fn the_changelog_and_the_examples_name_this_release() {
    let version = env!("CARGO_PKG_VERSION");
    assert_has(include_str!("../../CHANGELOG.md"), &format!("\n## {version}\n"));
    for example in [format!("git tag v{version} "), format!("/voter-{version}-")] {
        assert_has(include_str!("../../docs/releases.md"), &example);
    }
}

/// `bin/test` checks that those are enough to build it.
#[test]
fn the_package_has_all_that_the_image_is_built_from() {
    let included = include_str!("../../Cargo.toml").lines().find(|line| line.starts_with("include = ")).unwrap();
    let copies = include_str!("../../Dockerfile").lines().filter_map(|line| line.strip_prefix("COPY "));
    let sources = copies.filter(|line| !line.starts_with('-')).flat_map(|line| line.split(' ').rev().skip(1));
    for source in sources.filter(|source| !source.starts_with("Cargo.")) {
        assert_has(included, &format!("\"/{source}"));
    }
}

#[tokio::test]
async fn the_instructions_and_the_manual_name_every_tool() {
    let listed = Board::start().await.agent().rpc("tools/list", json!({})).await.json();
    let tools = listed["result"]["tools"].as_array().unwrap();
    assert!(!tools.is_empty());
    for name in tools.iter().map(|tool| tool["name"].as_str().unwrap()) {
        assert_has(REFERENCE, name);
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
        assert_has(REFERENCE, &format!("`{variable}`"));
    }
}

/// A page without its code blocks.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The anchor that a forge gives a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&letter| letter.is_alphanumeric() || matches!(letter, '-' | '_')).collect()
}

#[test]
fn every_link_in_the_manual_resolves() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut broken = Vec::new();
    for page in docs.chain(["README.md", "CHANGELOG.md"].map(|name| root.join(name))) {
        let text = prose(&page).replace("src=\"", "](");
        let links = text.split("](").skip(1).map(|rest| rest.split([')', '"']).next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || prose(&target).lines().any(|line| line.starts_with('#') && anchor(line) == fragment);
            if !(target.exists() && (fragment.is_empty() || has_heading())) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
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
            .args(["-rhoE", "crate::[a-z_{]+", &format!("{}/src/{room}", env!("CARGO_MANIFEST_DIR"))])
            .output()
            .unwrap();
        assert_ne!(found.status.code(), Some(2), "{room}");
        for used in String::from_utf8(found.stdout).unwrap().lines().map(|line| &line["crate::".len()..]) {
            assert!(used == room || below.contains(&used), "{room} uses {used}");
        }
    }
}
