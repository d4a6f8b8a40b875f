//! What `verify` must say, stated again from the manual. It shares no code with the program, and runs no git.

use std::collections::{BTreeMap, BTreeSet};

pub const NAMES: [&str; 6] = ["src/a", "src/b", "src/c", "lib/d", "db/e", "docs/f"];

/// Three lines that can change, far enough apart for git to merge them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct File {
    pub lines: [u32; 3],
    pub is_program: bool,
}

pub type Tree = BTreeMap<String, File>;

#[derive(Debug, Clone)]
pub enum Reach {
    /// Folders, as in `src/`.
    Plan(Vec<&'static str>),
    /// Each file before and after.
    Patch(BTreeMap<String, (Option<File>, Option<File>)>),
}

#[derive(Debug, Clone)]
pub struct Approval {
    pub reach: Reach,
    pub is_for_here: bool,
    pub is_trusted: bool,
    pub serial: usize,
    /// The policy on `db/` stood at the approval, and did not bind it.
    pub leaves_out_db: bool,
}

/// The board at one serial.
#[derive(Debug, Clone, Default)]
pub struct Edition {
    pub guards_db: bool,
    pub frees_docs: bool,
    pub void: BTreeSet<usize>,
}

/// One side of the judgement. Approvals are known by their places, which are in the order of approval.
#[derive(Debug, Default)]
pub struct Side {
    pub files: Tree,
    pub receipts: BTreeSet<usize>,
    pub serials: BTreeSet<usize>,
}

pub fn passes(base: &Side, result: &Side, approvals: &[Approval], editions: &[Edition], exact: bool) -> bool {
    // The board's file may not fall behind the base's, nor behind a receipt.
    let (Some(&serial), Some(&old_serial)) = (result.serials.last(), base.serials.last()) else { return false };
    let edition = &editions[serial - 1];
    let added: Vec<_> = result.receipts.difference(&base.receipts).map(|place| (*place, &approvals[*place])).collect();
    let (void, counting): (Vec<_>, Vec<_>) = added.into_iter().partition(|(place, _)| edition.void.contains(place));
    let is_sound = |(_, it): &(usize, &Approval)| it.is_trusted && it.is_for_here && it.serial <= serial;
    let is_taken_over = |(place, it): &(usize, &Approval)| {
        let has_all = |later: &Approval| match (&it.reach, &later.reach) {
            (Reach::Plan(old), Reach::Plan(new)) => old.iter().all(|folder| new.contains(folder)),
            _ => false,
        };
        it.is_trusted && it.is_for_here && counting.iter().any(|(other, later)| other > place && has_all(later))
    };
    if serial < old_serial
        || !void.iter().all(is_taken_over)
        || !counting.iter().all(is_sound)
        || !base.receipts.is_subset(&result.receipts)
    {
        return false;
    }

    let is_barred = |approval: &Approval, name: &str| approval.leaves_out_db && name.starts_with("db/");
    let is_accepted = |name: &str| {
        let covers = |(_, approval): &(usize, &Approval)| match &approval.reach {
            Reach::Plan(folders) => folders.iter().any(|folder| name.starts_with(folder)) && !is_barred(approval, name),
            Reach::Patch(_) => false,
        };
        (edition.frees_docs && name.starts_with("docs/")) || (!exact && counting.iter().any(covers))
    };
    let mut pending = Vec::new();
    for (_, approval) in &counting {
        if let Reach::Patch(files) = &approval.reach {
            let files: Vec<_> = files.iter().filter(|(name, _)| !is_accepted(name)).collect();
            if files.iter().any(|(name, _)| is_barred(approval, name)) {
                return false;
            }
            pending.push(files);
        }
    }
    let [earliest, latest] = [false, true].map(|latest| apply(base.files.clone(), pending.clone(), latest));
    let (tree, _) = if !earliest.1 && latest.1 { latest } else { earliest };
    tree.is_some_and(|tree| NAMES.iter().all(|name| is_accepted(name) || tree.get(*name) == result.files.get(*name)))
}

type Change<'a> = (&'a String, &'a (Option<File>, Option<File>));

/// Of the patches that fit, the earliest comes next, or else the `latest`. Also tells whether one always did fit.
fn apply(mut tree: Tree, mut pending: Vec<Vec<Change>>, latest: bool) -> (Option<Tree>, bool) {
    pending.retain(|files| !files.is_empty());
    let mut did_all_fit = true;
    while !pending.is_empty() {
        let fits = |(name, (old, new)): &Change| {
            let lines = |file: Option<&File>| file.map(|file| file.lines);
            // A change of mode alone names no blob.
            let is_of_mode = old.is_some() && lines(old.as_ref()) == lines(new.as_ref());
            if is_of_mode { tree.contains_key(*name) } else { lines(tree.get(*name)) == lines(old.as_ref()) }
        };
        let mut fitting = (0..pending.len()).filter(|place| pending[*place].iter().all(fits));
        let next = if latest { fitting.next_back() } else { fitting.next() };
        did_all_fit &= next.is_some();
        for (name, (old, new)) in pending.remove(next.unwrap_or(0)) {
            let Ok(made) = three_way(tree.remove(name), *old, *new) else { return (None, did_all_fit) };
            tree.extend(made.map(|file| (name.clone(), file)));
        }
    }
    (Some(tree), did_all_fit)
}

fn three_way(current: Option<File>, old: Option<File>, new: Option<File>) -> Result<Option<File>, ()> {
    match (current, old, new) {
        (None, None, new) => Ok(new),
        (Some(current), None, Some(new)) if current.lines == new.lines => Ok(Some(new)),
        (Some(current), Some(old), None) if current.lines == old.lines => Ok(None),
        (Some(mut file), Some(old), Some(new)) => {
            for place in (0..3).filter(|place| old.lines[*place] != new.lines[*place]) {
                if ![old.lines[place], new.lines[place]].contains(&file.lines[place]) {
                    return Err(());
                }
                file.lines[place] = new.lines[place];
            }
            if old.is_program != new.is_program {
                file.is_program = new.is_program;
            }
            Ok(Some(file))
        }
        _ => Err(()),
    }
}
