//! The one judge of "is this the approved patch?": git applies it, and the result is compared.

use std::collections::BTreeSet;

use crate::domain::patch::{FilePatch, FileStatus, Patch};
use crate::git::{self, Differences, Entries, Sandbox};

/// The files in which a result is not what some patches make of their start.
pub struct Departures {
    /// The places of the patches that did not apply.
    pub unapplied: Vec<usize>,
    /// All the files of those patches are among them.
    pub files: BTreeSet<String>,
}

/// `differences` lead from `start` to the result. `patches` are in the order of their approval, and what they do to a
/// file that `is_left_out` is ignored, as is that file in the result.
pub async fn departures(
    sandbox: &Sandbox,
    start: &str,
    differences: &Differences,
    mut patches: Vec<Patch<'_>>,
    is_left_out: impl Fn(&str) -> bool,
) -> Result<Departures, git::Error> {
    for patch in &mut patches {
        patch.files.retain(|file| !file.names().all(&is_left_out));
    }
    let mut names: BTreeSet<_> = patches.iter().flat_map(touched).collect();
    let does_order_matter = names.len() < patches.iter().map(|patch| touched(patch).len()).sum();
    let unchanged: Vec<_> = names.iter().copied().filter(|name| !differences.contains_key(*name)).collect();
    let unchanged = sandbox.entries(start, &unchanged).await?;
    let mut at_start = unchanged.clone();
    at_start.extend(differences.iter().filter_map(|(name, file)| Some((name.clone(), file.old.clone()?))));
    names.extend(differences.keys().map(String::as_str));

    let mut made = make(sandbox, at_start.clone(), &patches, false).await?;
    // After a change was made and taken back, two patches fit, and only one leads on to the rest. The result has no say
    // in the order, or two results would pass.
    if !made.did_all_fit && does_order_matter {
        made = Some(make(sandbox, at_start, &patches, true).await?).filter(|other| other.did_all_fit).unwrap_or(made);
    }
    let Made { entries, unapplied, .. } = made;
    let result = |name: &str| differences.get(name).map_or(unchanged.get(name), |file| file.new.as_ref());
    names.retain(|name| entries.get(*name) != result(name));
    names.extend(unapplied.iter().flat_map(|place| patches[*place].names()));
    let files = names.into_iter().filter(|name| !is_left_out(name)).map(str::to_owned).collect();
    Ok(Departures { unapplied, files })
}

struct Made {
    entries: Entries,
    unapplied: Vec<usize>,
    did_all_fit: bool,
}

/// Next comes the earliest patch that fits the files as they then are, or the `latest`. If none fits it is the
/// earliest, and a try with `latest` ends there, as it is of no use.
async fn make(sandbox: &Sandbox, entries: Entries, patches: &[Patch<'_>], latest: bool) -> Result<Made, git::Error> {
    let mut made = Made { entries, unapplied: Vec::new(), did_all_fit: true };
    let mut pending: Vec<_> = patches.iter().enumerate().filter(|(_, patch)| !patch.files.is_empty()).collect();
    while !pending.is_empty() {
        let fits = |(_, patch): &(_, &Patch)| patch.files.iter().all(|file| starts_from(file, &made.entries));
        let fitting = if latest { pending.iter().rposition(fits) } else { pending.iter().position(fits) };
        made.did_all_fit &= fitting.is_some();
        if latest && !made.did_all_fit {
            break;
        }
        let (place, patch) = pending.remove(fitting.unwrap_or_default());
        if !sandbox.apply(&mut made.entries, patch).await? {
            made.unapplied.push(place);
        }
    }
    Ok(made)
}

/// With the sources of copies.
fn touched<'a>(patch: &'a Patch) -> BTreeSet<&'a str> {
    patch.files.iter().flat_map(|file| [&*file.old_name, &*file.name]).collect()
}

/// Whether the file is as it was when the patch was made.
fn starts_from(file: &FilePatch, entries: &Entries) -> bool {
    match entries.get(&file.old_name) {
        None => file.kind == FileStatus::Added,
        // It changes type, and its deletion has spoken for it.
        Some(entry) if file.kind == FileStatus::Added => {
            file.new_mode.is_some_and(|mode| mode.to_string()[..2] != entry.mode[..2])
        }
        Some(entry) => file.blobs.is_none_or(|(old, _)| entry.id.starts_with(old)),
    }
}
