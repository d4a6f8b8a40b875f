//! The one judge of "is this the approved patch?": git applies it, and the result is compared.

use std::collections::BTreeSet;

use crate::domain::patch::{FilePatch, FileStatus, Patch};
use crate::git::{self, FileChanges, Sandbox, TreeEntries};

/// The files in which a result is not what some patches make of their start.
pub struct Mismatches {
    /// The indices of the patches that did not apply.
    pub unapplied: Vec<usize>,
    /// All the files of those patches are among them.
    pub files: BTreeSet<String>,
}

/// `changes` lead from `start` to the result. `patches` are in the order of their approval, and what they do to a
/// file that `is_ignored` is ignored, as is that file in the result.
pub async fn mismatches(
    sandbox: &Sandbox,
    start: &str,
    changes: &FileChanges,
    mut patches: Vec<Patch<'_>>,
    is_ignored: impl Fn(&str) -> bool,
) -> Result<Mismatches, git::Error> {
    for patch in &mut patches {
        patch.files.retain(|file| !file.names().all(&is_ignored));
    }
    let mut names: BTreeSet<_> = patches.iter().flat_map(touched).collect();
    let does_order_matter = names.len() < patches.iter().map(|patch| touched(patch).len()).sum();
    let unchanged: Vec<_> = names.iter().copied().filter(|name| !changes.contains_key(*name)).collect();
    let unchanged = sandbox.entries(start, &unchanged).await?;
    let mut at_start = unchanged.clone();
    at_start.extend(changes.iter().filter_map(|(name, file)| Some((name.clone(), file.old.clone()?))));
    names.extend(changes.keys().map(String::as_str));

    let mut applied = apply_all(sandbox, at_start.clone(), &patches, false).await?;
    // After a change was made and taken back, two patches fit, and only one leads on to the rest. The result has no say
    // in the order, or two results would pass.
    if !applied.did_all_fit && does_order_matter {
        applied = Some(apply_all(sandbox, at_start, &patches, true).await?)
            .filter(|other| other.did_all_fit)
            .unwrap_or(applied);
    }
    let Applied { entries, unapplied, .. } = applied;
    let result = |name: &str| changes.get(name).map_or(unchanged.get(name), |file| file.new.as_ref());
    names.retain(|name| entries.get(*name) != result(name));
    names.extend(unapplied.iter().flat_map(|index| patches[*index].names()));
    let files = names.into_iter().filter(|name| !is_ignored(name)).map(str::to_owned).collect();
    Ok(Mismatches { unapplied, files })
}

struct Applied {
    entries: TreeEntries,
    unapplied: Vec<usize>,
    did_all_fit: bool,
}

/// Next comes the earliest patch that fits the files as they then are, or the `latest`. If none fits it is the
/// earliest, and a try with `latest` ends there, as it is of no use.
async fn apply_all(
    sandbox: &Sandbox,
    entries: TreeEntries,
    patches: &[Patch<'_>],
    latest: bool,
) -> Result<Applied, git::Error> {
    let mut applied = Applied { entries, unapplied: Vec::new(), did_all_fit: true };
    let mut pending: Vec<_> = patches.iter().enumerate().filter(|(_, patch)| !patch.files.is_empty()).collect();
    while !pending.is_empty() {
        let fits = |(_, patch): &(_, &Patch)| patch.files.iter().all(|file| starts_from(file, &applied.entries));
        let fitting = if latest { pending.iter().rposition(fits) } else { pending.iter().position(fits) };
        applied.did_all_fit &= fitting.is_some();
        if latest && !applied.did_all_fit {
            break;
        }
        let (index, patch) = pending.remove(fitting.unwrap_or_default());
        if !sandbox.apply(&mut applied.entries, patch).await? {
            applied.unapplied.push(index);
        }
    }
    Ok(applied)
}

/// With the sources of copies.
fn touched<'a>(patch: &'a Patch) -> BTreeSet<&'a str> {
    patch.files.iter().flat_map(|file| [&*file.old_name, &*file.name]).collect()
}

/// Whether the file is as it was when the patch was made.
fn starts_from(file: &FilePatch, entries: &TreeEntries) -> bool {
    match entries.get(&file.old_name) {
        None => file.kind == FileStatus::Added,
        // It changes type, and its deletion has spoken for it.
        Some(entry) if file.kind == FileStatus::Added => {
            file.new_mode.is_some_and(|mode| mode.to_string()[..2] != entry.mode[..2])
        }
        Some(entry) => file.blobs.is_none_or(|(old, _)| entry.id.starts_with(old)),
    }
}
