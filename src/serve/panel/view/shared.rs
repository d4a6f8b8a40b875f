//! What one state of the board shows to everybody alike. Each open panel asks for it after each vote, so it is drawn once.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use askama::Template;

use crate::domain::{Board, ProposalId};

/// Those of the board that was last drawn.
#[derive(Default)]
pub struct FragmentCache(Mutex<(Weak<Board>, Arc<SharedFragments>)>);

#[derive(Default)]
pub struct SharedFragments {
    /// The ids of those who share a name.
    pub namesakes: HashSet<String>,
    drawn: Mutex<HashMap<Fragment, Arc<str>>>,
}

/// None may depend on the viewer or on the time. Their links start at the mount, where the board is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fragment {
    Approved,
    Decided,
    Activity,
    Timeline(ProposalId),
}

impl FragmentCache {
    pub fn of(&self, board: &Arc<Board>) -> Arc<SharedFragments> {
        let (mut last, board_id) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), Arc::downgrade(board));
        // Not by its version, which stays when an edit by hand is read.
        if !last.0.ptr_eq(&board_id) {
            *last = (board_id, Arc::new(SharedFragments { namesakes: namesakes(&board.names), ..Default::default() }));
        }
        last.1.clone()
    }
}

impl SharedFragments {
    /// The lock is not held while it draws, or a long board would hold up the thread that takes votes.
    pub fn get_or_draw<I>(&self, fragment: Fragment, items: impl FnOnce() -> I) -> askama::Result<Arc<str>>
    where
        I: IntoIterator<Item: Template>,
    {
        let drawn = || self.drawn.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(html) = drawn().get(&fragment) {
            return Ok(html.clone());
        }
        let mut html = String::new();
        items().into_iter().try_for_each(|item| item.render_into(&mut html))?;
        Ok(drawn().entry(fragment).or_insert(html.into()).clone())
    }
}

fn namesakes(names: &HashMap<String, String>) -> HashSet<String> {
    let (mut first, mut shared) = (HashMap::new(), HashSet::new());
    for (id, name) in names {
        if let Some(other) = first.insert(name.to_lowercase(), id) {
            shared.extend([id.clone(), other.clone()]);
        }
    }
    shared
}
