//! Claude Code's managed settings, by which an organisation can switch a project's hooks off.
//!
//! Only files are read, so a ban in a device profile is missed.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::hooks;
use super::setup::Todo;
use crate::client::settings::Json;

const FOLDER: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

/// `home` is Claude Code's own, where it keeps the settings that the organisation's server sent.
pub fn disabled_hooks(home: &Path) -> Option<Todo> {
    let folder = PathBuf::from(FOLDER);
    let drop_ins = std::fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        drop_ins.map(|file| file.path()).filter(|it| it.extension() == Some("json".as_ref())).collect();
    paths.sort();
    paths.insert(0, folder.join("managed-settings.json"));
    paths.push(home.join("remote-settings.json"));
    let files: Vec<_> = paths.into_iter().filter_map(|path| Some((Json::read(path.clone()).ok()?, path))).collect();

    // Hooks that are managed themselves run under all but the first.
    let has_ours = files.iter().any(|(file, _)| hooks::installed(file, "PreToolUse").next().is_some());
    let keys = ["disableAllHooks", "allowManagedHooksOnly", "strictPluginOnlyCustomization"];
    keys[..if has_ours { 1 } else { keys.len() }].iter().find_map(|key| {
        // The last file that has the setting decides.
        let (file, path) = files.iter().rfind(|(file, _)| file.value.get(key).is_some())?;
        let is_set =
            file.value[key] == true || file.value[key].as_array().is_some_and(|it| it.contains(&Value::from("hooks")));
        is_set.then(|| {
            Todo::blocker(format!(
                "{key} in {} switches the project's hooks off. Ask whoever manages this machine to lift that, \
                 or to run Voter's hooks from there.",
                path.display()
            ))
        })
    })
}
