//! From the paths that a hook gives to a repository and a path in it.

use crate::api::arguments::CheckEdit;
use crate::domain::gate::Approval;
use crate::domain::patch::file_name;
use crate::domain::{FilePath, PolicySet, RepoPath, Target, text};
use crate::serve::problem::Problem;

pub struct LocatedTarget {
    pub target: Target,
    /// Where nothing says which repository the file is in, a proposal may also name the folder right below the root.
    pub in_subfolder: Option<RepoPath>,
}

impl LocatedTarget {
    pub fn path(&self) -> Option<&RepoPath> {
        if let Target::File(path) = &self.target { Some(path) } else { None }
    }

    pub fn is_allowed_by(&self, approval: &Approval, policies: &PolicySet) -> bool {
        let mut in_subfolder = self.in_subfolder.iter().filter(|_| approval.repository.is_some());
        approval.allows(&self.target, policies) || in_subfolder.any(|path| approval.covers(path, policies))
    }
}

/// A path that leads out of the project is handed back.
pub fn locate(given: CheckEdit, is_in_withvibe: bool) -> Result<Result<LocatedTarget, String>, Problem> {
    let CheckEdit { path, root, repository, repository_root, unknown_files, .. } = given;
    let (root, top) = (text::ROOT.optional(root.as_deref())?, text::ROOT.optional(repository_root.as_deref())?);
    let (root, top) = (root.map(with_slashes), top.map(with_slashes));
    let (root, repository) = (root.as_deref(), text::REPOSITORY.optional(repository.as_deref())?);
    // In WithVibe, the root is the env's own folder, which holds its repositories, unless it is one of those.
    let holds_repositories =
        is_in_withvibe && !root.is_some_and(|root| root.trim_end_matches('/').starts_with("/workspace/"));
    let own_name = root.filter(|_| !holds_repositories).and_then(parts).and_then(|mut parts| parts.pop());
    let only = |target| Ok(Ok(LocatedTarget { target, in_subfolder: None }));

    let path = match (text::FILE.optional(path.as_deref())?, unknown_files.unwrap_or_default()) {
        (None, false) => return only(Target::Command { repository }),
        (None, true) => return only(Target::UnknownFiles { repository: repository.or(own_name) }),
        (Some(_), true) => return Err(Problem::unprocessable("Give path or unknown_files, not both.")),
        (Some(path), false) => with_slashes(path),
    };
    let from_root = match (is_absolute(&path), root) {
        (true, Some(root)) if is_absolute(root) => below(&path, root),
        (true, _) => {
            return parts(&path).map_or(Ok(Err(path)), |parts| only(Target::Unrooted(FilePath::new(&parts.join("/")))));
        }
        (false, root) => below(&format!("{}/{path}", root.unwrap_or_default()), root.unwrap_or_default()),
    };
    let Some(from_root) = from_root else { return Ok(Err(path)) };
    // As patches and `verify` spell it.
    let in_repository = |name: Option<&str>, path: &str| RepoPath::new(name, &file_name(path.as_bytes()));
    let in_no_repository = in_repository(None, &from_root);
    let in_subfolder = from_root.split_once('/').map(|(folder, rest)| in_repository(Some(folder), rest));
    let inner = match (repository, root.zip(top)) {
        (Some(name), Some((root, top))) => {
            below(&format!("{root}/{from_root}"), &top).map(|path| in_repository(Some(&name), &path))
        }
        (Some(name), None) => Some(in_repository(Some(&name), &from_root)),
        (None, _) if holds_repositories => in_subfolder,
        (None, _) => {
            let path = in_repository(own_name.as_deref(), &from_root);
            let in_subfolder = in_subfolder.filter(|inner| keeps_its_guard(inner, &path));
            return Ok(Ok(LocatedTarget { target: Target::File(path), in_subfolder }));
        }
    };
    only(Target::File(inner.filter(|inner| keeps_its_guard(inner, &in_no_repository)).unwrap_or(in_no_repository)))
}

/// `.claude/settings.json` configures the gate even if `.claude` is a repository.
fn keeps_its_guard(inner: &RepoPath, outer: &RepoPath) -> bool {
    inner.file.configures_the_gate() || !outer.file.configures_the_gate()
}

/// In a path from `/`, a backslash is part of a name, as it is to git and to `verify`.
fn with_slashes(path: String) -> String {
    if path.starts_with('/') { path } else { path.replace('\\', "/") }
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~']) || path.split('/').next().is_some_and(is_drive)
}

fn is_drive(part: &str) -> bool {
    matches!(part.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic())
}

/// Resolves `..`. `None` if the path climbs above its start.
fn parts(path: &str) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ if parts.is_empty() && is_drive(part) => parts.push(part.to_ascii_uppercase()),
            _ => parts.push(part.to_owned()),
        }
    }
    Some(parts)
}

fn below(path: &str, root: &str) -> Option<String> {
    parts(path)?.strip_prefix(parts(root)?.as_slice()).filter(|names| !names.is_empty()).map(|names| names.join("/"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn found(given: Value, is_in_withvibe: bool) -> String {
        match locate(serde_json::from_value(given).unwrap(), is_in_withvibe).unwrap().map(|located| located.target) {
            Ok(Target::File(RepoPath { repository, file })) => {
                format!("{}:{}", repository.unwrap_or_default(), file.path)
            }
            Ok(Target::Unrooted(_)) => "unrooted".into(),
            _ => "outside".into(),
        }
    }

    #[test]
    fn a_path_counts_from_the_root_however_it_is_written() {
        for (path, root, expected) in [
            ("./lib/../src//a.rs", "", ":src/a.rs"),
            ("/shop/src/a.rs", "/shop/", "shop:src/a.rs"),
            ("../shop/src/a.rs", "/shop", "shop:src/a.rs"),
            (r"c:\shop\src\a.rs", "C:/shop", "shop:src/a.rs"),
            (r"/shop/src\a.rs", "/shop", r"shop:src\\a.rs"),
            ("src/c:/a.rs", "", ":src/c:/a.rs"),
            ("src/../../a.rs", "", "outside"),
            ("/shop/a.rs", "", "unrooted"),
            ("/shop/a.rs", "shop", "unrooted"),
        ] {
            assert_eq!(found(json!({ "path": path, "root": root }), false), expected, "{path}");
        }
        for path in ["/shopping/a.rs", "/Shop/a.rs", "../a.rs", "/shop/../a.rs", "~/a.rs", r"D:\shop\a.rs", "/shop"] {
            assert_eq!(found(json!({ "path": path, "root": "/shop" }), false), "outside", "{path}");
        }
    }

    #[test]
    fn a_file_counts_from_its_repository_unless_that_hides_a_setting() {
        for (path, root, top, expected) in [
            ("shop/a.rs", "/workspace", "", "shop:a.rs"),
            ("a.rs", "/workspace", "", ":a.rs"),
            ("src/a.rs", "/workspace/shop", "", "shop:src/a.rs"),
            (".claude/settings.json", "/workspace", "", ":.claude/settings.json"),
            ("a.rs", "/srv/web/src", "/srv/web", "given:src/a.rs"),
            ("a.rs", "/srv", "/srv/web", ":a.rs"),
            (".claude/settings.json", "/srv", "/srv/.claude", ":.claude/settings.json"),
        ] {
            let repository = (!top.is_empty()).then_some("given");
            let given = json!({ "path": path, "root": root, "repository": repository, "repository_root": top });
            assert_eq!(found(given, true), expected, "{path}");
        }
    }
}
