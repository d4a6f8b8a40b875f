//! Approvals bound to git: `voter propose`, `receipt`, `record` and `verify`, with the installed git.

mod branches;
mod everyday;
mod files;
mod jobs;
mod patches;
mod plans;
mod policies;
mod propose;
mod readme;
mod receipts;
mod recipes;
mod record;
pub mod repo;
mod signing;
mod storage;
mod surroundings;
mod tools;
mod wall;
mod workflow;
