//! Keeps the receipts in a worktree in step with the board and with the work. Nothing outside `.voter` is touched.

mod branch;
mod folder;
mod select;
mod staging;
mod update;
mod upstream;

pub use branch::Branch;
pub use folder::{keeps_receipts, write};
pub use staging::{has_plan_for, remove_from_other_worktrees, remove_uncommitted, remove_unused_plans, unstage};
pub use update::{UpdateOptions, UpdateSummary, update};
pub use upstream::{Upstream, try_record_landed};
