use crate::domain::{Principal, Proposal, Time};

/// Whom a decision is told.
#[derive(Clone)]
pub struct ReplyContext {
    pub caller: Principal,
    pub link: Option<String>,
    /// The time of the newest comment that an earlier reply had.
    pub seen_until: Option<Time>,
    /// It asks for the comments from this one on, uncut.
    pub comments_from: Option<usize>,
    pub is_in_withvibe: bool,
    pub members_only: bool,
}

impl ReplyContext {
    pub fn new_comments(&self, proposal: &Proposal) -> usize {
        proposal.remark_times().filter(|at| Some(*at) > self.seen_until).count()
    }
}
