//! What one session has done. Other sessions read it too, so as not to take its work for their own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::client::Config;
use crate::domain::ProposalId;
use crate::git::Edit;

/// A tool that no hook has followed for this long is taken to have ended.
pub const LONGEST_TOOL: Duration = Duration::from_hours(1);

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    /// The same for all sessions of one person.
    pub caller: String,
    /// So that no command chooses the board that hears of it.
    pub config: Option<Config>,
    pub used: BTreeSet<ProposalId>,
    #[serde(default)]
    pub deliveries: BTreeMap<ProposalId, Delivery>,
    /// By worktree and file.
    pub unapproved: BTreeMap<PathBuf, BTreeMap<String, Unapproved>>,
    /// What `Stop` has held the agent for already.
    pub held_for: BTreeSet<String>,
    /// The files and worktrees that its tools could write, and until when. `None` is until further notice.
    writes: BTreeMap<PathBuf, Option<SystemTime>>,
}

/// How the hook left the worktree in which an approval was last used.
#[derive(Clone, Serialize, Deserialize)]
pub struct Delivery {
    /// The approval's receipt, if it has one.
    pub file: Option<String>,
    pub index_time: Option<SystemTime>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Unapproved {
    pub edit: Edit,
    pub since: SystemTime,
    /// Another person's agent could have made it.
    pub is_shared: bool,
    pub is_reported: bool,
}

impl Ledger {
    pub fn begin_tool(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        // No hook follows an edit, so only the next call shows that it has ended.
        self.end_tools();
        self.writes.extend(paths.into_iter().map(|path| (path, None)));
    }

    pub fn end_tools(&mut self) {
        let now = SystemTime::now();
        self.writes.retain(|_, until| *until.get_or_insert(now) > now - LONGEST_TOOL);
    }

    pub fn could_have_written(&self, worktree: &Path, file: &str, since: SystemTime) -> bool {
        let spans = [self.writes.get(worktree), self.writes.get(&worktree.join(file))];
        spans.into_iter().flatten().any(|until| until.is_none_or(|until| until >= since))
    }
}
