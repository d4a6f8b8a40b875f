//! What the templates show.

mod access;
mod activity;
mod board;
mod card;
mod context;
mod diff;
mod markdown;
mod pages;
mod proposal;
mod rules;
mod scope;
mod section;
mod shared;
mod team;
mod text;
mod timeline;
mod vote;

pub use access::{DevicePage, JoinPage, SignInPage, SignOutPage};
pub use board::{BoardPage, BoardView};
pub use context::Context;
pub use pages::{ActivityPage, HistoryPage, PoliciesPage, ProblemPage};
pub use proposal::{DiffPage, ProposalPage, ProposalView, ReceiptsView, Review};
pub use rules::RulesForm;
pub use section::{Part, Section, SectionData};
pub use shared::{FragmentCache, SharedFragments};
pub use team::TeamPage;
